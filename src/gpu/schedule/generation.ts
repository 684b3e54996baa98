import type { Decode, Engine, Token } from '../../core/engine.ts';
import { type ChooseToken, greedy } from './sampler.ts';
import type { Scheduler } from './scheduler.ts';
import { contextFull, type Job, type Sequence } from './sequence.ts';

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

  /** The context's tokens and those generated. */
  get length(): number {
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

  private get mostGuesses(): number {
    const readers = [...this.readers];
    if (readers.some(({ plain }) => plain)) return 0;
    const wanted = Math.max(...readers.map(({ maxTokens }) => maxTokens)) - this.tokens.length;
    return Math.min(wanted, this.model.info.contextLength - this.length) - 1;
  }

  private get readsTo(): number | undefined {
    const readers = [...this.readers];
    if (!readers.every(({ isReadOut }) => isReadOut)) return undefined;
    return this.sequence.ids.length + Math.max(...readers.map(({ maxTokens }) => maxTokens)) - 1;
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
      readsTo: this.readsTo,
      ended: false,
      mostGuesses: () => this.mostGuesses,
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
