import type { Threads } from './machine.ts';

const SCRIPT = `onmessage = ({ data: { module, memory } }) => {
  const { follow } = new WebAssembly.Instance(module, { host: { memory } }).exports;
  postMessage(null);
  follow();
  close();
};
onmessageerror = () => {
  throw new Error('it could not share the memory');
};`;

let scriptUrl: string | undefined;

export const startBrowserThread: Threads['start'] = (module, memory) =>
  new Promise((resolve, reject) => {
    scriptUrl ??= URL.createObjectURL(new Blob([SCRIPT], { type: 'text/javascript' }));
    const worker = new Worker(scriptUrl);
    worker.onmessage = () => resolve();
    worker.onerror = ({ message }) => reject(new Error(`A thread did not start: ${message}`));
    worker.postMessage({ module, memory });
  });
