import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { Threads } from './machine.ts';
import { KERNEL_ARGUMENTS, koffiPath } from './x64/native.ts';

const SCRIPT = `const { parentPort, workerData: { module, memory, entry, library } } = require('node:worker_threads');
const koffi = entry && require(library);
// koffi sets up its stack for calls when it first loads a library.
koffi?.load(null);
const run = koffi?.decode(entry, koffi.proto('void', ${JSON.stringify(KERNEL_ARGUMENTS)}));
const { follow } = new WebAssembly.Instance(module, { host: { memory, run } }).exports;
parentPort.postMessage(null);
follow();`;

export const startNodeThread: Threads['start'] = async (module, memory, entry) => {
  const workerData = { module, memory, entry, library: entry && koffiPath() };
  const worker = new Worker(`{${SCRIPT}}`, { eval: true, execArgv: [], workerData });
  await once(worker, 'message');
  worker.unref();
};
