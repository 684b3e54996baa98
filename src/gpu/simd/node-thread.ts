import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { Threads } from './machine.ts';

const SCRIPT = `const { parentPort, workerData: { module, memory } } = require('node:worker_threads');
const { follow } = new WebAssembly.Instance(module, { host: { memory } }).exports;
parentPort.postMessage(null);
follow();`;

export const startNodeThread: Threads['start'] = async (module, memory) => {
  const worker = new Worker(`{${SCRIPT}}`, { eval: true, execArgv: [], workerData: { module, memory } });
  await once(worker, 'message');
  worker.unref();
};
