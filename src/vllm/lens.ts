/** The tensors of vllm-lens: steering vectors on their way out, and hidden states on their way in. */
import { fromBase64, toBase64 } from '@exodus/bytes/base64.js';
import { Float16Array } from '@petamoriken/float16';
import type { z } from 'zod';
import type { Steer } from '../core/engine.ts';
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

function widened({ buffer }: Uint8Array, type: Tensor['original_dtype']): Float32Array {
  if (type === 'torch.float32') return new Float32Array(buffer);
  if (type === 'torch.float16') return Float32Array.from(new Float16Array(buffer));
  const halves = new Uint16Array(buffer);
  const words = new Uint32Array(halves.length);
  for (let at = 0; at < halves.length; at++) words[at] = halves[at]! << 16;
  return new Float32Array(words.buffer);
}

/** Gives the state of a tensor's `layer`th layer at a position. `shape` is the one that was asked for. */
export async function readStates(
  tensor: Tensor,
  shape: Tensor['shape'],
): Promise<(layer: number, position: number) => Float32Array> {
  const { decompressZstd } = await import('hyparquet-compressors');
  const packed = fromBase64(tensor.data);
  const bytes: Uint8Array = tensor.compression ? decompressZstd(packed) : packed;
  const [layers, tokens, width] = shape;
  const rowBytes = width * (tensor.original_dtype === 'torch.float32' ? 4 : 2);
  if (tensor.shape.join() !== shape.join() || bytes.length !== layers * tokens * rowBytes)
    throw serverFailed(
      `The server gave hidden states of shape ${tensor.shape.join(' × ')} in ${bytes.length} bytes, and this model’s are ${shape.join(' × ')}.`,
    );
  return (layer, position) => {
    const start = (layer * tokens + position) * rowBytes;
    return widened(Uint8Array.prototype.slice.call(bytes, start, start + rowBytes), tensor.original_dtype);
  };
}
