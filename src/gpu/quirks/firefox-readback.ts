/// <reference types="@webgpu/types" />
/**
 * Firefox looks for finished work on a 100 ms timer and at each submit (Mozilla bug 1870699). A token takes one
 * readback, so the timer alone would allow 10 tokens a second.
 */

const POLL_MILLISECONDS = 1;

export const readsBackOnTimer = (userAgent: string): boolean => /\bFirefox\//.test(userAgent);

/** Submits empty work while a buffer is being mapped. It patches the prototype, since ONNX Runtime maps buffers too. */
export function pollWhileMapping({ queue }: GPUDevice, buffers: Pick<GPUBuffer, 'mapAsync'>): void {
  const { mapAsync } = buffers;
  buffers.mapAsync = function (...range) {
    const mapped = mapAsync.apply(this, range);
    const poll = setInterval(() => queue.submit([]), POLL_MILLISECONDS);
    return mapped.finally(() => clearInterval(poll));
  };
}
