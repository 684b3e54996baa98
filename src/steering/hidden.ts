import type { Call, Engine, Pooled } from '../core/engine.ts';
import { UserError } from '../core/errors.ts';
import type { Settings } from '../core/settings.ts';
import { idsThrough, type Turn } from '../prompting/turn.ts';
import type { Deltas } from './vectors.ts';

export function checkSteerable(engine: Engine): asserts engine is Required<Engine> {
  if (engine.can.has('steer') && engine.can.has('hidden')) return;
  throw new UserError(
    'unsupported-model',
    'WebLLM gives no access to hidden states, so it cannot steer. Choose the same model on the main engine.',
  );
}

function poolFrom(engine: Engine, ids: readonly number[], from: number, call: Call): Promise<Pooled[]> {
  checkSteerable(engine);
  return engine.pool({ ids }, [from, ids.length], call);
}

/** The reflection's hidden state minus the first answer's, each over its own tokens, at every layer. */
export async function pairDeltas(
  engine: Engine,
  initial: Turn,
  reflection: Turn,
  pool: Settings['pool'],
  call: Call = {},
): Promise<Deltas> {
  if (initial.phase.tokens.length === 0 || reflection.phase.tokens.length === 0) {
    throw new UserError(
      'bad-input',
      'One answer of the pair is empty, so it gives no Δ. Try another question.',
    );
  }
  const [before, after] = await Promise.all(
    [initial, reflection].map((turn) => poolFrom(engine, idsThrough(turn), turn.context.ids.length, call)),
  );
  return after!.map((layer, index) => layer[pool].map((value, at) => value - before![index]![pool][at]!));
}

/** The median ‖h‖ of a prompt at every layer. The first token's is 100 times larger, and is left out. */
export async function hiddenNorms(
  engine: Engine,
  ids: readonly number[],
  call: Call = {},
): Promise<number[]> {
  const layers = await poolFrom(engine, ids, Math.min(1, ids.length - 1), call);
  return layers.map(({ medianNorm }) => medianNorm);
}
