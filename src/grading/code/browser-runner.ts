import wasmUrl from 'pyodide/pyodide.asm.wasm?url';
import stdlibUrl from 'pyodide/python_stdlib.zip?url';
import { messageOf, UserError } from '../../core/errors.ts';
import { FRAME } from './frame.ts';
import type { Report } from './python.mjs';
import { CODE_LIMITS, type CodeRunner } from './runner.ts';
import { type Sandbox, sandboxedRunner } from './sandbox.ts';

async function bytesAt(url: string): Promise<Uint8Array> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`HTTP ${response.status} for ${url}`);
  return new Uint8Array(await response.arrayBuffer());
}

async function openFrames(): Promise<Sandbox> {
  const [wasm, stdlib, lock, ...modules] = await Promise.all([
    bytesAt(wasmUrl),
    bytesAt(stdlibUrl),
    import('pyodide/pyodide-lock.json?raw'),
    import('./python.mjs?raw'),
    import('pyodide/pyodide.mjs?raw'),
    import('pyodide/pyodide.asm.mjs?raw'),
  ]).catch((error: unknown) => {
    throw new UserError('download-failed', `Python could not be downloaded (${messageOf(error)}).`);
  });
  const scripts = modules.map((module) => module.default);
  const files = { wasm, stdlib, lock: lock.default };

  return (job, onReport) => {
    const channels = [new MessageChannel(), new MessageChannel()];
    for (const { port1 } of channels) port1.onmessage = ({ data }: MessageEvent<Report>) => onReport(data);
    const frame = document.createElement('iframe');
    // Without allow-same-origin, the frame has none of the page's storage.
    frame.sandbox.add('allow-scripts');
    frame.hidden = true;
    frame.srcdoc = FRAME;
    const ports = channels.map(({ port2 }) => port2);
    frame.onload = () => frame.contentWindow?.postMessage({ job, scripts, files }, '*', ports);
    document.body.append(frame);
    return () => {
      frame.remove();
      for (const { port1 } of channels) port1.close();
    };
  };
}

/** For the page's main thread. Pyodide is downloaded when the first program runs. */
export function openBrowserCodeRunner(seconds: number = CODE_LIMITS.seconds): CodeRunner {
  return sandboxedRunner(openFrames, navigator.hardwareConcurrency || 1, seconds);
}
