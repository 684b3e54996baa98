// Plain JavaScript without imports: Node's child process and the browser's worker both load it as it is.

/**
 * @typedef {object} Job What a sandbox is sent. It makes a snapshot if it is given none, and else runs `program`.
 * @property {Uint8Array} [snapshot]
 * @property {string} [program]
 * @property {{ memoryBytes: number, fileBytes: number, detailLength: number }} limits
 *
 * @typedef {{ type: 'snapshot', snapshot: Uint8Array } | { type: 'started' } | { type: 'finished', failure: string }
 *   | { type: 'broken', reason: string }} Report What a sandbox answers. `failure` is empty for a pass.
 *
 * @typedef {object} Files Pyodide's.
 * @property {string} loaderUrl
 * @property {string} moduleUrl
 * @property {Uint8Array<ArrayBuffer>} wasm
 * @property {Uint8Array} stdlib
 * @property {string} lock
 */

// What is imported here is in the snapshot, and costs a program nothing.
const DRIVER = `
import collections, copy, functools, hashlib, heapq, itertools, math, random, re, string, sys, traceback, types, typing

def run(program):
    for name in [name for name in sys.modules if name.split(".")[0] in ("js", "pyodide_js")]:
        del sys.modules[name]
    sys.meta_path[:] = [finder for finder in sys.meta_path if type(finder).__name__ != "JsFinder"]
    module = sys.modules["solution"] = types.ModuleType("solution")
    random.seed(0)
    try:
        exec(compile(program, "<program>", "exec"), module.__dict__)
    except BaseException as error:
        failure = type(error).__name__ + (f": {error}" if str(error) else "")
        lines = [n for frame, n in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == "<program>"]
        return failure + (", at: " + program.split("\\n")[lines[-1] - 1].strip() if lines else "")
    return ""
`;

/**
 * Makes this realm look to Pyodide like a module worker whose only files are its own. Under Node, that keeps
 * it from wiring Python to the shell, the file system and sockets.
 * @param {WebAssembly.Module} wasm
 * @param {Uint8Array} stdlib
 */
function disguise(wasm, stdlib) {
  const hidden = ['process', 'WebSocket', 'EventSource', 'XMLHttpRequest', 'Worker', 'importScripts'];
  const globals = {
    ...Object.fromEntries(hidden.map((name) => [name, undefined])),
    fetch: async () => ({ ok: true, arrayBuffer: async () => stdlib }),
    ...(!('WorkerGlobalScope' in globalThis) && {
      WorkerGlobalScope: Object,
      self: globalThis,
      location: 'file:///',
    }),
  };
  for (const [name, value] of Object.entries(globals)) {
    Object.defineProperty(globalThis, name, { value, configurable: true, writable: true });
  }
  WebAssembly.instantiateStreaming = async (_response, imports) => ({
    module: wasm,
    instance: await WebAssembly.instantiate(wasm, imports),
  });
}

/** @param {number} bytes */
function capHeap(bytes) {
  const PAGE = 65536;
  const grow = WebAssembly.Memory.prototype.grow;
  WebAssembly.Memory.prototype.grow = function (/** @type {number} */ pages) {
    if (this.buffer.byteLength + pages * PAGE > bytes) throw new RangeError('The memory limit is reached.');
    return grow.call(this, pages);
  };
}

/**
 * @param {import('pyodide').PyodideAPI} pyodide
 * @param {number} bytes
 */
function capFiles({ FS, ERRNO_CODES }, bytes) {
  const { MEMFS } = /** @type {{ filesystems: { MEMFS: Record<string, Function> } }} */ (
    /** @type {unknown} */ (FS)
  ).filesystems;
  let used = 0;
  for (const name of ['expandFileStorage', 'resizeFileStorage']) {
    const resize = MEMFS[name];
    MEMFS[name] = (/** @type {{ usedBytes: number }} */ file, /** @type {number} */ size) => {
      used += Math.max(0, size - file.usedBytes);
      if (used > bytes) throw new FS.ErrnoError(Number(ERRNO_CODES.ENOSPC));
      resize?.(file, size);
    };
  }
}

/**
 * @param {Job} job
 * @param {Files} files
 * @param {(report: Report) => void | Promise<void>} report
 */
async function work({ snapshot, program, limits }, files, report) {
  /** @type {typeof import('pyodide')} */
  const { loadPyodide } = await import(files.loaderUrl);
  const pyodide = await loadPyodide({
    indexURL: 'file:///pyodide/',
    lockFileContents: files.lock,
    createPyodideModule: (await import(files.moduleUrl)).default,
    jsglobals: Object.create(null),
    env: { PYTHONHASHSEED: '0' },
    stdin: () => null,
    _makeSnapshot: !snapshot,
    _loadSnapshot: snapshot,
  });
  if (!snapshot) {
    pyodide.runPython(DRIVER);
    return report({ type: 'snapshot', snapshot: pyodide.makeMemorySnapshot() });
  }
  const discard = { write: (/** @type {Uint8Array} */ bytes) => bytes.length };
  pyodide.setStdout(discard);
  pyodide.setStderr(discard);
  capHeap(limits.memoryBytes);
  capFiles(pyodide, limits.fileBytes);
  const run = pyodide.globals.get('run');
  await report({ type: 'started' });
  let failure;
  try {
    failure = String(run(program));
  } catch (error) {
    failure = `Python stopped before the tests ended (${reasonOf(error)}).`;
  }
  return report({ type: 'finished', failure: failure.slice(0, limits.detailLength) });
}

/** @param {unknown} error */
function reasonOf(error) {
  return String(/** @type {Error | undefined} */ (error)?.message ?? error);
}

/**
 * Does one job. It spoils the realm, which the caller then throws away.
 * @param {Job} job
 * @param {Files} files
 * @param {(report: Report) => void | Promise<void>} report
 */
export async function serve(job, files, report) {
  try {
    disguise(await WebAssembly.compile(files.wasm), files.stdlib);
    await work(job, files, report);
  } catch (error) {
    await report({ type: 'broken', reason: reasonOf(error) });
  }
}
