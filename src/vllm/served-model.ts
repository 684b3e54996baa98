/** One model on one server: each thing that an engine does, as requests. Nothing is retried here. */
import { range } from 'd3-array';
import { chunk } from 'es-toolkit/array';
import type { Pooled, Token } from '../core/engine.ts';
import { UserError } from '../core/errors.ts';
import { fingerprint } from '../core/hash.ts';
import type { ModelInfo } from '../core/model-info.ts';
import { Pooling } from '../gpu/schedule/engine.ts';
import type { Sequence } from '../gpu/schedule/sequence.ts';
import { TOP_TOKENS } from '../gpu/transformer.ts';
import { type Connection, notFinite, serverFailed } from './connection.ts';
import { readStates, steeringArgument } from './lens.ts';
import { type Completion, type CompletionRequest, MOST_LOGPROBS, PLAIN_SAMPLING } from './protocol.ts';

/** vllm-lens sends the state of every position, so a long text's layers are fetched a few at a time. */
const MOST_STATE_VALUES = 2 ** 24;

export type Drawing = Pick<CompletionRequest, 'max_tokens' | 'stop_token_ids' | 'seed'> &
  Partial<Pick<CompletionRequest, 'temperature' | 'top_p'>>;

const idOf = (token: string): number => Number(token.slice('token_id:'.length));

function finite(logp: number | null | undefined): number {
  if (logp === undefined) throw serverFailed('The server left out a log-probability that was asked for.');
  if (logp === null) throw notFinite();
  return logp;
}

/** Each token's `top` has all that the server sent, which includes the token itself. */
function tokensIn({ choices: [choice] }: Completion): Token[] {
  const { tokens = [], token_logprobs: logps = [], top_logprobs: tops = [] } = choice?.logprobs ?? {};
  return tokens.map((token, at) => ({
    id: idOf(token),
    surprisal: 0 - finite(logps[at]),
    entropy: NaN,
    top: Object.entries(tops[at] ?? {})
      .map(([other, logp]) => ({ id: idOf(other), logp: finite(logp) }))
      .sort((a, b) => b.logp - a.logp),
  }));
}

/** No missing ability, but proof that results would be credited to the wrong model. */
export class OtherModel extends UserError {}

export class ServedModel {
  constructor(
    readonly connection: Connection,
    /** Its name on the server. */
    readonly id: string,
    private readonly shape: Pick<ModelInfo, 'layers' | 'hiddenSize'>,
  ) {}

  /** `onToken` returns whether to go on. */
  async generate(
    sequence: Sequence,
    drawing: Drawing,
    onToken: (token: Token) => boolean,
    signal?: AbortSignal,
  ): Promise<void> {
    let count = 0;
    const take = (event: Completion): boolean =>
      tokensIn(event).every((token) => {
        count++;
        return onToken({ ...token, top: token.top.slice(0, TOP_TOKENS) });
      });
    await this.connection.stream(this.body(sequence, { ...drawing, logprobs: TOP_TOKENS }), take, signal);
    if (count === 0) throw serverFailed(`${this.connection.url} streamed no token with its log-probability.`);
  }

  /**
   * The log-probabilities of a sequence's tokens from position `from` on, and of the likeliest next tokens and `next`.
   * That one is forced, since vLLM reads its prefix cache only for a request that scores none of the prompt.
   */
  async score(
    sequence: Sequence,
    from: number,
    next: number,
    signal?: AbortSignal,
  ): Promise<{ given: number[]; after: Map<number, number> }> {
    const { ids } = sequence;
    const asked = { allowed_token_ids: [next], logprobs: MOST_LOGPROBS };
    const body = this.body(sequence, { ...asked, ...(from < ids.length && { prompt_logprobs: 0 }) });
    const reply = await this.connection.complete(body, signal);
    const scored = reply.choices[0]?.prompt_logprobs;
    const after = new Map(tokensIn(reply)[0]?.top.map(({ id, logp }) => [id, logp]));
    finite(after.get(next));
    return { given: range(from, ids.length).map((at) => finite(scored?.[at]?.[ids[at]!]?.logprob)), after };
  }

  /** Each of `layers`, which ascend, from position `from` on. */
  async pool(sequence: Sequence, from: number, layers: number[], signal?: AbortSignal): Promise<Pooled[]> {
    const [{ length }, { hiddenSize }] = [sequence.ids, this.shape];
    const pooled: Pooled[] = [];
    for (const some of chunk(layers, Math.max(1, Math.floor(MOST_STATE_VALUES / (length * hiddenSize))))) {
      const body = this.body(sequence, { vllm_xargs: { output_residual_stream: JSON.stringify(some) } });
      const { activations } = await this.connection.complete(body, signal);
      if (!activations) throw serverFailed(`${this.connection.url} gave no hidden states.`);
      const width = activations.residual_stream.shape.at(-1);
      if (width !== hiddenSize)
        throw new OtherModel(
          'server-failed',
          `${this.id} on ${this.connection.url} has states of ${width} values, and --model has ${hiddenSize}. Name the model that it serves.`,
        );
      const stateAt = await readStates(activations.residual_stream, [some.length, length, hiddenSize]);
      for (const index of some.keys()) {
        const pooling = new Pooling(hiddenSize);
        for (let at = from; at < length; at++) pooling.add(stateAt(index, at));
        pooled.push(pooling.result());
      }
    }
    if (!pooled.every(({ mean }) => mean.every(Number.isFinite))) throw notFinite();
    return pooled;
  }

  private body({ ids, steer }: Sequence, more: Partial<CompletionRequest>): CompletionRequest {
    return {
      ...PLAIN_SAMPLING,
      ...{ model: this.id, prompt: ids as number[], max_tokens: 1, temperature: 0, top_p: 1 },
      // A steered request leaves its states in the prefix cache. Plain ones are salted too, against other clients'.
      cache_salt: `thinktwice-${steer ? fingerprint(steer.map(({ key }) => key)) : 'plain'}`,
      ...more,
      ...(steer && { vllm_xargs: { ...more.vllm_xargs, apply_steering_vectors: steeringArgument(steer) } }),
    };
  }
}
