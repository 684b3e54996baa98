/**
 * Without JSPI, WebGPU needs ONNX Runtime's asyncify build, on which WebKit's optimizing compiler can loop until it
 * has taken many GB (onnxruntime issue 26827). A page can neither see nor stop that, so Auto stays on wasm.
 */

/** Every browser on iOS is WebKit, and none of those says "Chrome/". */
const isWebKit = (userAgent: string): boolean =>
  userAgent.includes('AppleWebKit/') && !/Chrom(e|ium)\//.test(userAgent);

/** Why Auto avoids this browser's WebGPU, if it does. */
export function asyncifyHazard(userAgent: string, hasJspi: boolean): string | undefined {
  return isWebKit(userAgent) && !hasJspi
    ? 'this version of Safari can run out of memory while it compiles the WebGPU runtime'
    : undefined;
}
