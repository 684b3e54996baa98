/** The document that Python runs in, in a browser. */

/** The frame's CSP: no network, and no `eval`. A worker made from a blob inherits it. */
const POLICY = "default-src 'none'; script-src 'unsafe-inline' 'wasm-unsafe-eval' blob:; worker-src blob:";

const WORKER = `
onmessage = async ({ data: { job, scripts, files }, ports: [port] }) => {
  const [serveUrl, loaderUrl, moduleUrl] = scripts.map((text) =>
    URL.createObjectURL(new Blob([text], { type: 'text/javascript' })));
  const report = (message) => port.postMessage(message);
  await import(serveUrl).then(
    ({ serve }) => serve(job, { ...files, loaderUrl, moduleUrl }, report),
    (error) => report({ type: 'broken', reason: error.message }));
};`;

/** The frame inherits the page's policy too, which allows this script by its hash. */
export const FRAME_SCRIPT = `
onmessage = ({ source, data, ports: [work, faults] }) => {
  if (source !== parent) return;
  const broken = (error) => faults.postMessage({ type: 'broken', reason: error.message ?? 'the worker was refused' });
  try {
    const worker = new Worker(URL.createObjectURL(new Blob([${JSON.stringify(WORKER)}], { type: 'text/javascript' })));
    worker.onerror = broken;
    worker.postMessage(data, [work]);
  } catch (error) {
    broken(error);
  }
};
`;

export const FRAME = `<!doctype html>
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<script>${FRAME_SCRIPT}</script>`;
