import type { LogitProcessor, MLCEngineInterface } from '@mlc-ai/web-llm';
import { messageOf, UserError } from '../../core/errors.ts';
import {
  TOP_TOKENS,
  type Output,
  type Pass,
  type Prediction,
  type KvCache,
  type Transformer,
} from '../transformer.ts';

export type WebLlm = Pick<MLCEngineInterface, 'reload' | 'forwardTokensAndSample' | 'resetChat' | 'unload'>;

/** WebLLM's own log-probabilities come after the temperature, where a greedy token's surprisal is 0. This sees the raw logits. */
export class LogitTap implements LogitProcessor {
  latest: Float32Array | undefined;

  processLogits(logits: Float32Array): Float32Array {
    this.latest = logits.slice();
    return logits;
  }

  processSampledToken(): void {}

  resetState(): void {}
}

function predictionOf(logits: Float32Array, target: number): Prediction {
  const highest = logits.reduce((most, logit) => Math.max(most, logit));
  const normaliser = highest + Math.log(logits.reduce((sum, logit) => sum + Math.exp(logit - highest), 0));
  const distribution = logits.map((logit) => logit - normaliser);
  const top: Prediction['top'] = [];
  let entropy = 0;
  distribution.forEach((logp, id) => {
    if (logp !== -Infinity) entropy -= Math.exp(logp) * logp;
    if (top.length === TOP_TOKENS && logp <= top[TOP_TOKENS - 1]!.logp) return;
    top.push({ id, logp });
    top.sort((a, b) => b.logp - a.logp).splice(TOP_TOKENS);
  });
  return { top, entropy, logp: distribution[target]!, distribution };
}

/** WebLLM has one cache that only grows, so a KV cache is just the ids from which it can be made again. */
class IdKvCache implements KvCache {
  readonly rows = 1;
  ids: number[] = [];

  constructor(readonly capacity: number) {}

  copyRow(_row: number, source: IdKvCache, _sourceRow: number, length: number): void {
    this.ids = source.ids.slice(0, length);
  }

  free(): void {}
}

export function webLlmTransformer(webLlm: WebLlm, tap: LogitTap): Transformer {
  /** What WebLLM's cache holds; undefined after a failure. */
  let live: number[] | undefined = [];

  async function logitsAfter(ids: number[]): Promise<Float32Array> {
    const held =
      live && live.length < ids.length && live.every((id, index) => id === ids[index])
        ? live.length
        : undefined;
    live = tap.latest = undefined;
    if (held === undefined) await webLlm.resetChat();
    const rest = ids.slice(held);
    // The token that it samples is not fed back, and is ignored.
    await webLlm.forwardTokensAndSample(rest, rest.length > 1 || !held);
    if (!tap.latest) throw new Error('WebLLM gave no logits');
    live = ids;
    return tap.latest;
  }

  async function forward({ cache, tokens }: Pass): Promise<Output[]> {
    const { ids } = cache as IdKvCache;
    const outputs: Output[] = [];
    for (const { id, position, target, steer } of tokens) {
      if (steer)
        throw new UserError(
          'unsupported-model',
          'WebLLM gives no access to hidden states, so it cannot steer.',
        );
      ids[position] = id;
      outputs.push(
        target === undefined
          ? {}
          : { prediction: predictionOf(await logitsAfter(ids.slice(0, position + 1)), target) },
      );
    }
    return outputs;
  }

  return {
    bytesPerToken: 8,
    maxChunk: 512,
    maxRows: 1,
    capacityStep: 512,
    allocate: (_rows, capacity) => new IdKvCache(capacity),
    forward: (pass) =>
      forward(pass).catch((error: unknown) => {
        // WebLLM unloads its model when the device is lost.
        const lost = error instanceof Error && /^(DeviceLost|ModelNotLoaded)Error$/.test(error.name);
        throw lost
          ? new UserError(
              'device-lost',
              `The GPU device was lost. Load the model again. (${messageOf(error)})`,
            )
          : error;
      }),
    dispose: () => webLlm.unload(),
  };
}
