/** The continuation of one context, read by any number of calls. */
import type { Decode, Engine, Token } from '../core/engine.ts';
import { unlessAborted } from '../core/progress.ts';
import { seededRandom } from '../core/random.ts';
import { contextFull, type Sequence } from '../gpu/schedule/sequence.ts';
import type { Dispatcher } from './dispatcher.ts';
import type { ServedModel } from './served-model.ts';

export type Sampling = Required<Pick<Decode, 'temperature' | 'topP' | 'seed'>>;

interface Request {
  /** How many tokens there will be when it ends, unless the model stops first. */
  wanted: number;
  stop: AbortController;
  /** Those that wait for its next token. */
  waiting: { resolve(): void; reject(error: unknown): void }[];
}

/**
 * A request streams into `tokens` whether or not its readers keep up. So a reader may wait for another call, such as a
 * reading of belief, without holding a slot for good. A server's greedy tokens depend on what is batched beside them,
 * so sharing them is also what gives a sweep's methods the same draft.
 */
export class Continuation {
  readonly tokens: Token[] = [];
  private readers = 0;
  private request?: Request;
  /** Where the seed's own run of tokens starts. */
  private seededAt = 0;

  constructor(
    private readonly engine: Pick<Engine, 'info' | 'chat'>,
    private readonly dispatcher: Dispatcher,
    readonly sequence: Sequence,
    private readonly sampling: Sampling,
  ) {}

  async *read(options: Decode): AsyncIterable<Token> {
    const { signal, maxTokens } = options;
    const { info } = this.engine;
    const room = info.contextLength - this.sequence.ids.length;
    let isReading = true;
    const leave = (): void => {
      if (isReading && --this.readers === 0) this.cancel();
      isReading = false;
    };
    signal?.throwIfAborted();
    this.readers++;
    signal?.addEventListener('abort', leave);
    try {
      for (let index = 0; index < maxTokens; index++) {
        signal?.throwIfAborted();
        while (index === this.tokens.length) {
          if (this.hasStopped) return;
          if (index >= room) throw contextFull(info, info.contextLength + 1);
          const { waiting } = (this.request ??= this.start(Math.min(maxTokens, room), options));
          await unlessAborted(
            new Promise<void>((resolve, reject) => waiting.push({ resolve, reject })),
            signal,
          );
        }
        yield this.tokens[index]!;
      }
    } finally {
      signal?.removeEventListener('abort', leave);
      leave();
    }
  }

  private get hasStopped(): boolean {
    return this.engine.chat.stopIds.includes(this.tokens.at(-1)?.id ?? -1);
  }

  private cancel(): void {
    const { request } = this;
    // Only its last line is still to come, and reading that keeps the connection for the next request.
    if (!request || this.hasStopped || this.tokens.length >= request.wanted) return;
    request.stop.abort();
    this.request = undefined;
  }

  private start(wanted: number, { priority }: Decode): Request {
    const request: Request = { wanted, stop: new AbortController(), waiting: [] };
    const { signal } = request.stop;
    const wake = (): void => request.waiting.splice(0).forEach(({ resolve }) => resolve());
    const work = (model: ServedModel, onProgress: () => void): Promise<void> =>
      this.extend(model, wanted, signal, () => {
        onProgress();
        wake();
      });
    void this.dispatcher
      .run({ priority, signal }, this.sequence.steer && 'steer', work)
      .finally(() => {
        if (this.request === request) this.request = undefined;
      })
      .then(wake, (error: unknown) => request.waiting.forEach(({ reject }) => reject(error)));
    return request;
  }

  /**
   * Greedy tokens go on from those at hand. Sampled ones are drawn again from the start, so that a cancel or a dropped
   * stream does not change what a seed gives. Where the server then draws others, a new seed goes on from those at hand.
   */
  private async extend(
    model: ServedModel,
    wanted: number,
    signal: AbortSignal,
    onToken: () => void,
  ): Promise<void> {
    const { tokens, sequence } = this;
    const { temperature, topP, seed } = this.sampling;
    if (this.hasStopped || tokens.length >= wanted) return;
    let at = temperature > 0 ? this.seededAt : tokens.length;
    const ids = [...sequence.ids, ...tokens.slice(0, at).map(({ id }) => id)];
    const drawing = {
      max_tokens: wanted - at,
      stop_token_ids: [...this.engine.chat.stopIds],
      // Steering does not seed the draws, so that answers at two strengths differ by the steering alone.
      ...(temperature > 0 && {
        temperature,
        top_p: topP,
        seed: Math.floor(seededRandom(seed, ids.join())() * 2 ** 31),
      }),
    };
    const known = tokens.length;
    const take = (token: Token): boolean => {
      if (signal.aborted || this.hasStopped) return false;
      if (at < known) return token.id === tokens[at++]!.id;
      tokens.push(token);
      onToken();
      return true;
    };
    await model.generate({ ...sequence, ids }, drawing, take, signal);
    if (!signal.aborted && tokens.length === known) this.seededAt = known;
  }
}
