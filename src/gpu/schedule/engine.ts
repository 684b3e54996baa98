import { groups } from 'd3-array';
import { LRUCache } from 'lru-cache';
import type { Chat } from '../../core/chat.ts';
import type { Ability, Call, Context, Decode, Engine, Pooled, Token } from '../../core/engine.ts';
import type { ModelInfo } from '../../core/model-info.ts';
import { type Random, seededRandom } from '../../core/random.ts';
import type { Transformer } from '../transformer.ts';
import { Generation } from './generation.ts';
import { greedy, sampler } from './sampler.ts';
import { Scheduler } from './scheduler.ts';
import {
  checkContext,
  checkIds,
  checkSampling,
  checkSpan,
  end,
  type Job,
  mostTokens,
  noRoom,
  type Sequence,
} from './sequence.ts';

/** Generations are remembered up to this many, and up to this many tokens, which take about 100 MB. */
const REMEMBERED = { max: 512, maxSize: 250_000 };

export interface LoadedEngine extends Engine {
  pool: NonNullable<Engine['pool']>;
  distributions: NonNullable<Engine['distributions']>;
  dispose(): Promise<void>;
}

type Feed = Pick<Job, 'wants' | 'firstWanted' | 'targetAt' | 'take'>;

function drawsAfter(ids: readonly number[], seed: number, drawn: number): Random {
  const random = seededRandom(seed, ids.slice(0, ids.length - drawn).join());
  for (let draw = 0; draw < drawn; draw++) random();
  return random;
}

export function createEngine(
  info: ModelInfo,
  chat: Chat,
  transformer: Transformer,
  cacheBudget: number,
): LoadedEngine {
  const scheduler = new Scheduler(transformer, info.backend, cacheBudget);
  const remembered = new LRUCache<string, Generation>({
    ...REMEMBERED,
    sizeCalculation: ({ length }) => length,
  });

  function remember(key: string, generation: Generation): void {
    // The cache measures an entry only as it comes in.
    remembered.delete(key);
    remembered.set(key, generation);
  }

  async function* generate(context: Context, options: Decode): AsyncIterable<Token> {
    const { temperature = 0, topP = 1, seed = 0, drawn = 0 } = options;
    checkSampling(temperature, topP);
    const sequence = checkContext(info, context);
    const { steer } = sequence;
    const ids = sequence.ids.join();
    const sampling = temperature > 0 ? [temperature, topP, seed, drawn] : [];
    const key = [...sampling, steer?.map(({ key, from, to }) => [key, from, to]), ids].join('/');
    // Steering does not seed the draws, so that answers at two strengths differ by the steering alone.
    const choose =
      temperature > 0 ? sampler(temperature, topP, drawsAfter(sequence.ids, seed, drawn)) : greedy;
    const generation = remembered.get(key) ?? new Generation({ info, chat }, scheduler, sequence, choose);
    remember(key, generation);
    try {
      yield* generation.read(options);
    } finally {
      remember(key, generation);
    }
  }

  /** Feeds a sequence that does not grow. */
  function feed(
    { ids, steer }: Sequence,
    how: Feed,
    { priority = 'interactive', signal }: Call = {},
  ): Promise<void> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const onAbort = (): void => end(job, signal?.reason);
      const onEnd = (error: unknown): void => {
        signal?.removeEventListener('abort', onAbort);
        if (error === undefined) resolve();
        else reject(error);
      };
      const job: Job = { ...how, ids: [...ids], steer, priority, readsTo: ids.length, ended: false, onEnd };
      signal?.addEventListener('abort', onAbort);
      scheduler.submit(job);
    });
  }

  async function score(context: Context, continuations: number[][], options?: Call): Promise<number[][]> {
    const firstWanted = checkContext(info, context).ids.length - 1;
    for (const ids of continuations) checkIds(info, ids);
    const logps = continuations.map((): number[] => []);
    // Continuations that differ only in their last token, such as the letters of options, take one pass.
    const alike = groups(
      [...continuations.entries()].filter(([, ids]) => ids.length > 0),
      ([, ids]) => ids.slice(0, -1).join(),
    ).map(([, members]) => ({
      members: members.map(([index, ids]) => ({ index, ids: [...ids] })),
      sequence: checkContext(info, { ...context, ids: [...context.ids, ...members[0]![1].slice(0, -1)] }),
    }));
    await Promise.all(
      alike.map(({ members, sequence }) => {
        const targetAt = (position: number): number => members[0]!.ids[position - firstWanted]!;
        const take: Feed['take'] = ({ prediction }) => {
          for (const { index, ids } of members) {
            const own = logps[index]!;
            own.push(members.length > 1 ? prediction!.distribution![ids[own.length]!]! : prediction!.logp);
          }
        };
        const wants = members.length > 1 ? 'distribution' : 'prediction';
        return feed(sequence, { wants, firstWanted, targetAt, take }, options);
      }),
    );
    return logps;
  }

  async function pool(context: Context, [from, to]: [number, number], options?: Call): Promise<Pooled[]> {
    checkSpan(context, from, to);
    const sequence = checkContext(info, { ...context, ids: context.ids.slice(0, to) });
    const layers = Array.from({ length: info.layers }, () => new Pooling(info.hiddenSize));
    const take: Feed['take'] = ({ hidden }) => layers.forEach((layer, index) => layer.add(hidden![index]!));
    await feed(sequence, { wants: 'hidden', firstWanted: from, take }, options);
    return layers.map((layer) => layer.result());
  }

  async function distributions(context: Context, from: number, options?: Call): Promise<Float32Array[]> {
    const rows: Float32Array[] = [];
    const take: Feed['take'] = ({ prediction }) => rows.push(prediction!.distribution!.slice());
    await feed(checkContext(info, context), { wants: 'distribution', firstWanted: from, take }, options);
    return rows;
  }

  const room = mostTokens(transformer);
  function checkRoom(tokens: number, what: string): void {
    if (tokens > room) throw noRoom(transformer, tokens, what);
  }

  const can = new Set<Ability>(['steer', 'hidden', 'entropy']);
  return {
    info,
    chat,
    can,
    generate,
    score,
    pool,
    distributions,
    ...(room < info.contextLength && { checkRoom }),
    dispose: () => scheduler.dispose(),
  };
}

/** Pools one layer's output as its tokens come, so that only their norms are kept. */
export class Pooling {
  private readonly sum: Float64Array;
  private readonly last: Float32Array;
  private readonly norms: number[] = [];

  constructor(hiddenSize: number) {
    this.sum = new Float64Array(hiddenSize);
    this.last = new Float32Array(hiddenSize);
  }

  add(hidden: Float32Array): void {
    let squares = 0;
    for (let i = 0; i < hidden.length; i++) {
      this.sum[i]! += hidden[i]!;
      squares += hidden[i]! ** 2;
    }
    this.last.set(hidden);
    this.norms.push(Math.sqrt(squares));
  }

  result(): Pooled {
    const norms = this.norms.toSorted((a, b) => a - b);
    const count = norms.length;
    return {
      mean: Float32Array.from(this.sum, (sum) => sum / count),
      last: this.last,
      medianNorm: (norms[(count - 1) >> 1]! + norms[count >> 1]!) / 2,
    };
  }
}
