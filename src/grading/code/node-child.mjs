// The child process. Plain JavaScript, because no TypeScript loader can run under its permissions.
import { readFileSync } from 'node:fs';
import process from 'node:process';
import { serve } from './python.mjs';

const pyodide = (/** @type {string} */ name) => new URL(name, process.argv[2]);

process.once('message', (/** @type {import('./python.mjs').Job} */ job) => {
  const files = {
    loaderUrl: pyodide('pyodide.mjs').href,
    moduleUrl: pyodide('pyodide.asm.mjs').href,
    wasm: readFileSync(pyodide('pyodide.asm.wasm')),
    stdlib: readFileSync(pyodide('python_stdlib.zip')),
    lock: readFileSync(pyodide('pyodide-lock.json'), 'utf8'),
  };
  // Each report is flushed before the program can block the thread.
  void serve(job, files, (report) => new Promise((sent) => process.send?.(report, () => sent())));
});
