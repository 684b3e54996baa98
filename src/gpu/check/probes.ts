import type { Chat } from '../../core/chat.ts';
import type { Steer, Token } from '../../core/engine.ts';
import type { ModelInfo, Weights } from '../../core/model-info.ts';
import type { BertConfig } from '../../models/bert-checkpoint.ts';
import { baseFrequencies, type LlamaConfig } from '../../models/llama-config.ts';
import type { Runtime } from '../runtimes/runtime.ts';
import { openBert } from '../bert/bert.ts';
import { bertWeights } from '../bert/weights.ts';
import { llamaWeights } from '../onnx/weights.ts';
import { openTransformer } from '../open-transformer.ts';
import { createEngine } from '../schedule/engine.ts';
import { prepareMadeUp } from './made-up-weights.ts';

/** Figures by what they exercise. */
export type Answers = Record<string, number[]>;

const SHAPE = { layers: 2, heads: 2, hiddenSize: 128, mlpSize: 128, vocabSize: 256, normEpsilon: 1e-5 };
/** Longer than the longest chunk. */
const IDS = Array.from({ length: 150 }, (_, i) => (i * i * 7 + i) % SHAPE.vocabSize);

function steer(layer: number, from: number): Steer {
  return { layer, from, vector: Float32Array.from({ length: SHAPE.hiddenSize }, (_, i) => (i % 5) - 2) };
}

async function probeLlama(headSize: number, runtime: Runtime, weights: Weights): Promise<Answers> {
  const context = {
    contextLength: 256,
    trainedContext: 256,
    ropeTheta: 1000,
    ropeFrequencies: baseFrequencies(1000, headSize),
  };
  const config: LlamaConfig = { ...SHAPE, ...context, kvHeads: 1, headSize, tiedHead: false };
  const prepared = await prepareMadeUp(weights, (tensors) =>
    llamaWeights({ config, quantization: 'mixed' }, weights, tensors),
  );
  const info = { ...config, name: 'The device check', backend: runtime.backend } as unknown as ModelInfo;
  const transformer = await openTransformer(config, prepared, runtime);
  const engine = createEngine(info, { stopIds: [] } as unknown as Chat, transformer, runtime.cacheBudget);
  try {
    const [prompt] = await engine.score({ ids: IDS.slice(0, 122), steer: steer(0, 135) }, [IDS.slice(122)]);
    // Each of these is one token beyond what is cached, so they step together.
    const rows = [3, 40, 100, 130].map((length, row) => ({
      ids: [...IDS.slice(0, length), 1],
      steer: row % 2 ? steer(row >> 1, length) : undefined,
    }));
    const batch = await Promise.all(rows.map((row) => engine.score(row, [[2]])));
    const single = { ids: IDS.slice(0, 70) };
    const step: number[] = [];
    for await (const { id, entropy, top } of engine.generate(single, { maxTokens: 1 })) {
      step.push(entropy, ...top.map(({ logp }) => logp), ...(await engine.score(single, [[id]])).flat());
    }
    // A GPU replays the third and later of these from a recording. They are held to a chunk, as a near tie may go either way.
    const steered = { ids: IDS.slice(0, 50), steer: steer(0, 49) };
    const tokens: Token[] = [];
    for await (const token of engine.generate(steered, { maxTokens: 5 })) tokens.push(token);
    const [scored] = await engine.score(steered, [tokens.map(({ id }) => id)]);
    const pooled = await engine.pool({ ids: IDS }, [60, 70]);
    return {
      'a long prompt': prompt!,
      'a steered batch': batch.flat(2),
      'a single step': step,
      'repeated steps': tokens.map(({ surprisal }, i) => Math.abs(surprisal + scored![i]!)),
      'hidden states': pooled.flatMap(({ mean }) => [...mean.subarray(0, 4)]),
    };
  } finally {
    await engine.dispose();
  }
}

async function probeBert(runtime: Runtime, weights: Weights): Promise<Answers> {
  const config: BertConfig = {
    ...SHAPE,
    positions: 64,
    segments: 2,
    maxTokens: 64,
    pooling: 'mean',
    labels: ['a', 'b'],
    multiLabel: true,
  };
  const bert = await openBert(
    config,
    await prepareMadeUp(weights, (tensors) => bertWeights(config, weights, tensors)),
    runtime,
  );
  try {
    const { embedding, logits } = await bert.run(IDS.slice(0, 40));
    return { 'an encoder': [...embedding.subarray(0, 16), ...logits] };
  } finally {
    await bert.dispose();
  }
}

/** Tiny models that use every operator and path. Attention kernels differ by head size. */
export const PROBES = {
  llama64: (runtime: Runtime, weights: Weights) => probeLlama(64, runtime, weights),
  llama128: (runtime: Runtime, weights: Weights) => probeLlama(128, runtime, weights),
  bert: probeBert,
};
export type Probe = keyof typeof PROBES;
