/// <reference types="@webgpu/types" />
/** Where the browser refuses a device, ONNX Runtime traps with "unreachable" and drops the reason. So we ask first. */
import { messageOf, UserError } from '../../core/errors.ts';

/** Uses the adapter up. The runtime requests one of its own. */
export async function checkDeviceIsGranted(adapter: GPUAdapter): Promise<void> {
  try {
    (await adapter.requestDevice()).destroy();
  } catch (cause) {
    const message = `The browser refused a WebGPU device (${messageOf(cause)}). Choose the wasm backend.`;
    throw new UserError('backend-unavailable', message, { cause });
  }
}
