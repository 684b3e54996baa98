import { GGMLQuantizationType } from '@huggingface/gguf';
import { UserError } from '../core/errors.ts';
import { ggufFile } from '../io/gguf-writer.ts';
import { bytesOf } from '../models/packing.ts';
import type { ControlVector } from './control-vector.ts';

export function checkExportable(layers: Iterable<number>): void {
  if ([...layers].includes(0))
    throw new UserError('bad-input', 'llama.cpp rejects a control vector for layer 0. Choose a later layer.');
}

/** A GGUF control vector, as llama.cpp and repeng write it. `architecture` is the model's: "llama". */
export function writeControlVector(
  directions: ControlVector['directions'],
  architecture: string,
): Uint8Array {
  checkExportable(directions.keys());
  return ggufFile(
    {
      'general.architecture': 'controlvector',
      'controlvector.model_hint': architecture,
      'controlvector.layer_count': directions.size,
    },
    [...directions].map(([layer, values]) => ({
      name: `direction.${layer}`,
      shape: [values.length],
      type: GGMLQuantizationType.F32,
      data: bytesOf(values),
    })),
  );
}
