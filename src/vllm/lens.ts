/** The tensors of vllm-lens: steering vectors on their way out, and hidden states on their way in. */
import { fromBase64, toBase64 } from '@exodus/bytes/base64.js';
import type { z } from 'zod';
import type { Steer } from '../core/engine.ts';
import { toFloat32 } from '../io/safetensors.ts';
import { bytesOf } from '../models/packing.ts';
import { serverFailed } from './connection.ts';
import type { tensorSchema } from './protocol.ts';

/** The argument `apply_steering_vectors`. Each is added at every position. */
export function steeringArgument(steers: readonly Steer[]): string {
  return JSON.stringify(
    steers.map(({ layer, vector }) => ({
      activations: {
        data: toBase64(bytesOf(vector)),
        dtype: 'float32',
        original_dtype: 'torch.float32',
        shape: [1, vector.length],
      },
      layer_indices: [layer],
    })),
  );
}

type Tensor = z.infer<typeof tensorSchema>;

const DTYPES = { 'torch.float32': 'F32', 'torch.float16': 'F16', 'torch.bfloat16': 'BF16' };

/** Gives the state of a tensor's `layer`th layer at a position. `shape` is the one that was asked for. */
export async function readStates(
  tensor: Tensor,
  shape: Tensor['shape'],
): Promise<(layer: number, position: number) => Float32Array> {
  const { decompressZstd } = await import('hyparquet-compressors');
  const packed = fromBase64(tensor.data);
  const bytes: Uint8Array = tensor.compression ? decompressZstd(packed) : packed;
  const [layers, tokens, width] = shape;
  const dtype = DTYPES[tensor.original_dtype];
  const rowBytes = width * (dtype === 'F32' ? 4 : 2);
  if (tensor.shape.join() !== shape.join() || bytes.length !== layers * tokens * rowBytes)
    throw serverFailed(
      `The server gave hidden states of shape ${tensor.shape.join(' × ')} in ${bytes.length} bytes, and this model’s are ${shape.join(' × ')}.`,
    );
  return (layer, position) => {
    const start = (layer * tokens + position) * rowBytes;
    return toFloat32(dtype, new Uint8Array(bytes.subarray(start, start + rowBytes)));
  };
}
