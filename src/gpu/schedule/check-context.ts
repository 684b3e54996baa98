import type { Context, Steer } from '../../core/engine.ts';
import { UserError } from '../../core/errors.ts';
import { hashOf } from '../../core/hash.ts';
import type { ModelInfo } from '../../core/model-info.ts';
import { bytesOf } from '../../models/packing.ts';
import type { KeyedSteer, Sequence } from './sequence.ts';

/** Beyond this the squares in a norm overflow, and the model would go on from zeros. */
const MAX_STEERING = 1e16;

export function contextFull({ name, contextLength }: ModelInfo, tokens: number): UserError {
  const sizes = `${tokens} tokens, and ${name} has room for ${contextLength}`;
  return new UserError(
    'context-full',
    `The conversation needs ${sizes}. Shorten the prompt or lower the token limit.`,
  );
}

export function checkIds(info: ModelInfo, ids: readonly number[]): void {
  const unknown = ids.find((id) => !Number.isInteger(id) || id < 0 || id >= info.vocabSize);
  if (unknown !== undefined) throw new UserError('bad-input', `${info.name} has no token ${unknown}.`);
}

function checkSteer(
  { name, layers, hiddenSize }: ModelInfo,
  { layer, vector, from }: Steer,
): KeyedSteer | undefined {
  if (!Number.isInteger(layer) || layer < 0 || layer >= layers) {
    throw new UserError(
      'bad-input',
      `Layer ${layer} is out of range: ${name} has layers 0 to ${layers - 1}.`,
    );
  }
  if (vector.length !== hiddenSize) {
    throw new UserError(
      'bad-input',
      `The steering vector has ${vector.length} values, and ${name} needs ${hiddenSize}.`,
    );
  }
  if (!Number.isInteger(from) || from < 0)
    throw new UserError('bad-input', `Steering can't start at position ${from}.`);
  if (!vector.every((value) => Math.abs(value) <= MAX_STEERING)) {
    throw new UserError(
      'non-finite',
      'The steering vector is too long to compute with, or not finite. Lower α.',
    );
  }
  // α = 0 is no steering: the same computation, from the same caches.
  if (vector.every((value) => value === 0)) return undefined;
  return { layer, vector: vector.slice(), from, key: `${layer}:${hashOf(bytesOf(vector))}` };
}

/** Refuses what the model can't compute, and copies the rest, so that a caller's later changes reach no cache. */
export function checkContext(info: ModelInfo, { ids, steer }: Context): Sequence {
  if (ids.length === 0) throw new UserError('bad-input', 'The prompt is empty.');
  if (ids.length > info.contextLength) throw contextFull(info, ids.length);
  checkIds(info, ids);
  return { ids: [...ids], steer: steer && checkSteer(info, steer) };
}
