/** The engine whose model runs on vLLM. */
import { groups, range } from 'd3-array';
import { LRUCache } from 'lru-cache';
import type { Call, Context, Decode, Engine, Pooled, Token } from '../core/engine.ts';
import { UserError } from '../core/errors.ts';
import {
  checkContext,
  checkIds,
  checkSampling,
  checkSpan,
  contextFull,
  type Sequence,
} from '../gpu/schedule/sequence.ts';
import { Continuation } from './continuation.ts';
import type { Dispatcher } from './dispatcher.ts';
import type { ServedModel } from './served-model.ts';
import { Slots } from './slots.ts';

/** In tokens, which take about 100 MB together. A prompt's ids are a sixteenth of a token each. */
const REMEMBERED_TOKENS = 250_000;
/** Each reply with hidden states takes some hundred MB while it is read. */
const POOLS_AT_ONCE = 2;

type Known = Pick<Engine, 'info' | 'chat' | 'can'> & Required<Pick<Engine, 'lacks'>>;

export function vllmEngine(known: Known, dispatcher: Dispatcher): Engine {
  const { info, lacks } = known;
  const pools = new Slots(POOLS_AT_ONCE);
  const remembered = new LRUCache<string, Continuation>({
    maxSize: REMEMBERED_TOKENS,
    sizeCalculation: ({ tokens, sequence }) => tokens.length + Math.ceil(sequence.ids.length / 16),
  });

  function refuse(lacking: string | undefined): void {
    if (lacking) throw new UserError('unsupported-model', lacking);
  }

  function checked(context: Context): Sequence {
    const sequence = checkContext(info, context);
    // vLLM wants room for a token more than it is given.
    if (sequence.ids.length === info.contextLength) throw contextFull(info, info.contextLength + 1);
    if (sequence.steer) refuse(lacks.steer);
    if (sequence.steer?.some(({ from, to }) => from > 0 || to !== undefined)) refuse(lacks.positions);
    return sequence;
  }

  async function* generate(context: Context, options: Decode): AsyncIterable<Token> {
    const { temperature = 0, topP = 1, seed = 0 } = options;
    checkSampling(temperature, topP);
    const sequence = checked(context);
    const sampling = { temperature, topP, seed };
    const key = JSON.stringify([
      temperature > 0 && sampling,
      sequence.steer?.map((each) => each.key),
      sequence.ids,
    ]);
    const continuation = remembered.get(key) ?? new Continuation(known, dispatcher, sequence, sampling);
    remembered.set(key, continuation);
    try {
      yield* continuation.read(options);
    } finally {
      // The cache measures an entry only as it comes in.
      remembered.delete(key);
      remembered.set(key, continuation);
    }
  }

  /** Continuations that differ only in their last token, such as the letters of options, mostly take one request. */
  async function scoreAlike(context: Context, alike: number[][], call: Call): Promise<number[][]> {
    const sequence = checked({ ...context, ids: [...context.ids, ...alike[0]!.slice(0, -1)] });
    const ask = (from: number, next: number): ReturnType<ServedModel['score']> =>
      dispatcher.run(call, sequence.steer && 'steer', (model) =>
        model.score(sequence, from, next, call.signal),
      );
    const { given, after } = await ask(context.ids.length, alike[0]!.at(-1)!);
    const scoreOf = async (id: number): Promise<number> =>
      after.get(id) ?? (await ask(sequence.ids.length, id)).after.get(id)!;
    return Promise.all(alike.map(async (ids) => [...given, await scoreOf(ids.at(-1)!)]));
  }

  async function score(context: Context, continuations: number[][], call: Call = {}): Promise<number[][]> {
    checked(context);
    for (const ids of continuations) checkIds(info, ids);
    const scores = new Map<number[], number[]>();
    const nonEmpty = continuations.filter(({ length }) => length > 0);
    await Promise.all(
      groups(nonEmpty, (ids) => ids.slice(0, -1).join()).map(async ([, alike]) => {
        for (const [at, logps] of (await scoreAlike(context, alike, call)).entries())
          scores.set(alike[at]!, logps);
      }),
    );
    return continuations.map((ids) => scores.get(ids) ?? []);
  }

  async function pool(context: Context, [from, to]: [number, number], call: Call = {}): Promise<Pooled[]> {
    refuse(lacks.hidden);
    checkSpan(context, from, to);
    const sequence = checked({ ...context, ids: context.ids.slice(0, to) });
    return pools.use(call, () =>
      dispatcher.run(call, sequence.steer ? 'steer' : 'hidden', (model) =>
        model.pool(sequence, from, range(info.layers), call.signal),
      ),
    );
  }

  return { ...known, generate, score, pool };
}
