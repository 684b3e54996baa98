import type { Decode, Engine, Token } from '../../core/engine.ts';
import type { Random } from '../../core/random.ts';
import type { Prediction } from '../transformer.ts';
import type { Scheduler } from './scheduler.ts';
import { contextFull, type Job, type Sequence } from './sequence.ts';

export type ChooseToken = (prediction: Prediction) => Token;

// Subtracting from 0 avoids −0, which JSON does not keep.
export const greedy: ChooseToken = ({ top, entropy }) => ({
  id: top[0]!.id,
  surprisal: 0 - top[0]!.logp,
  entropy,
  top,
});

/** Zeroes all but the fewest likeliest tokens that together hold `topP` of the weight. */
function keepNucleus(weights: Float32Array, topP: number): void {
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  // Tokens below this weight hold less than 1 − topP together, so only the few others need sorting.
  const least = ((1 - topP) * total) / weights.length;
  let held = 0;
  const likeliest = weights
    .filter((weight) => weight >= least)
    .sort()
    .reverse();
  const lowest = likeliest.find((weight) => (held += weight) >= topP * total) ?? least;
  for (let id = 0; id < weights.length; id++) if (weights[id]! < lowest) weights[id] = 0;
}

/** The temperature, then top-p, shape the choice. The surprisal is still that of the model's own distribution. */
export function sampler(temperature: number, topP: number, random: Random): ChooseToken {
  return ({ top, entropy, distribution }) => {
    const weights = distribution!.map((logp) => Math.exp((logp - top[0]!.logp) / temperature));
    if (topP < 1) keepNucleus(weights, topP);
    let rest = random() * weights.reduce((sum, weight) => sum + weight, 0);
    const drawn = weights.findIndex((weight) => (rest -= weight) < 0);
    const id = drawn < 0 ? top[0]!.id : drawn;
    return { id, surprisal: 0 - distribution![id]!, entropy, top };
  };
}

interface Reader extends Decode {
  failure?: { error: unknown };
  wake?(): void;
}

/** The continuation of one context. Any number of calls read it, and it grows while one of them wants more. */
export class Generation {
  readonly tokens: Token[] = [];
  private readonly readers = new Set<Reader>();
  private job: Job | undefined;

  constructor(
    private readonly model: Pick<Engine, 'info' | 'chat'>,
    private readonly scheduler: Scheduler,
    readonly sequence: Sequence,
    private readonly choose: ChooseToken,
  ) {}

  async *read(options: Decode): AsyncIterable<Token> {
    const reader: Reader = { ...options };
    const leave = (): void => {
      this.readers.delete(reader);
      reader.wake?.();
      this.adjust();
    };
    options.signal?.throwIfAborted();
    options.signal?.addEventListener('abort', leave);
    this.readers.add(reader);
    try {
      for (let index = 0; index < options.maxTokens; index++) {
        options.signal?.throwIfAborted();
        while (index === this.tokens.length) {
          if (this.stopped) return;
          if (reader.failure) throw reader.failure.error;
          if (this.full) throw contextFull(this.model.info, this.length + 1);
          this.adjust();
          await new Promise<void>((resolve) => (reader.wake = resolve));
          options.signal?.throwIfAborted();
        }
        yield this.tokens[index]!;
      }
    } finally {
      options.signal?.removeEventListener('abort', leave);
      leave();
    }
  }

  private get length(): number {
    return this.sequence.ids.length + this.tokens.length;
  }

  private get stopped(): boolean {
    return this.model.chat.stopIds.includes(this.tokens.at(-1)?.id ?? -1);
  }

  private get full(): boolean {
    return this.length >= this.model.info.contextLength;
  }

  /** The priority of the most urgent reader that wants another token. */
  private get demand(): Job['priority'] | undefined {
    if (this.stopped || this.full) return undefined;
    const wanting = [...this.readers].filter(
      ({ maxTokens, failure }) => !failure && maxTokens > this.tokens.length,
    );
    if (wanting.length === 0) return undefined;
    return wanting.every(({ priority }) => priority === 'background') ? 'background' : 'interactive';
  }

  /** Starts, stops or moves the job to match the demand. A new job finds the old one's cache. */
  private adjust(): void {
    const priority = this.demand;
    if (this.job?.priority === priority) return;
    if (this.job) this.job.ended = true;
    this.job = undefined;
    if (priority === undefined) return;

    const job: Job = {
      ids: [...this.sequence.ids, ...this.tokens.map(({ id }) => id)],
      steer: this.sequence.steer,
      priority,
      wants: this.choose === greedy ? 'prediction' : 'distribution',
      firstWanted: this.length - 1,
      ended: false,
      take: ({ prediction }) => {
        const token = this.choose(prediction!);
        this.tokens.push(token);
        if (this.demand) job.ids.push(token.id);
        for (const reader of this.readers) reader.wake?.();
      },
      onEnd: (error) => {
        this.job = undefined;
        for (const reader of this.readers) {
          if (error !== undefined && reader.maxTokens > this.tokens.length) reader.failure = { error };
          reader.wake?.();
        }
      },
    };
    this.job = job;
    this.scheduler.submit(job);
  }
}
