import { sum } from 'd3-array';
import type { Watch } from '../../core/progress.ts';
import { cacheBytesPerToken, type ModelConfig } from '../../models/architectures/config.ts';
import { embeddingName } from '../../models/architectures/table.ts';
import { bufferLimit, memoryLimit, tightest } from '../cache-limit.ts';
import type { Runtime } from '../runtimes/runtime.ts';
import { type Feeds, guarded, openSession } from '../runtimes/session.ts';
import {
  type InputToken,
  type Output,
  type Pass,
  predictedTokens,
  type Transformer,
  addSteering,
  reaches,
} from '../transformer.ts';
import { loadTable } from '../weights/manifest.ts';
import type { Prepared } from '../weights/prepare.ts';
import { deviceAttention } from './device-attention.ts';
import { DeviceBuffers } from './device-buffers.ts';
import { deviceHead } from './device-head.ts';
import type { Graph, Value } from './graph.ts';
import { graphHead, type Head } from './head.ts';
import { hostAttention } from './host-attention.ts';
import { traceGraph } from './trace.ts';
import { WeightedGraph } from './weighted-graph.ts';

const MAX_ROWS = 32;

/** For a graph that does less than the engine's own. */
interface GraphVariant {
  /** Whether it can be steered, and gives hidden states. */
  hooks?: boolean;
  buildHead?(graph: Graph, logits: Value): Head;
}

/** Builds the graph for prepared weights, and turns passes into runs of it. */
export async function openOnnxTransformer(
  config: ModelConfig,
  prepared: Prepared,
  runtime: Runtime,
  watch?: Watch,
  { hooks = true, buildHead }: GraphVariant = {},
): Promise<Transformer> {
  const { Tensor, gpu } = runtime;
  const { hiddenSize, vocabSize } = config;
  const graph = new WeightedGraph(prepared, runtime);
  // The last of a GPU's fallbacks has only the runtime's plain operators, as a processor has.
  const buffers = gpu?.fusedChunk ? new DeviceBuffers(gpu.device, Tensor) : undefined;
  const attention = buffers
    ? deviceAttention(graph, config, runtime, gpu!, buffers)
    : hostAttention(graph, config, runtime);
  const ports = traceGraph(graph, config, attention, hooks);
  const head =
    buildHead?.(graph, ports.logits) ??
    (buffers
      ? deviceHead(graph, ports.logits, vocabSize, buffers)
      : graphHead(graph, ports.logits, vocabSize, runtime));
  const embed = await loadTable(prepared, embeddingName(config));
  const session = await openSession(runtime, graph, watch);

  // Both branches read alike, but pick different overloads of Tensor's constructor.
  const input: DeviceBuffers['upload'] = (name, values, dims) =>
    buffers?.upload(name, values, dims) ??
    (values instanceof Int32Array ? new Tensor(values, dims) : new Tensor(values, dims));
  const noSteering = input('noSteering', new Float32Array(hiddenSize), [1, hiddenSize]);

  function feedsOf(tokens: InputToken[], predicted: number[]): Feeds {
    const dims = [tokens.length, hiddenSize];
    const embeddings = new Float32Array(tokens.length * hiddenSize);
    const steered = new Map<number, Float32Array<ArrayBuffer>>();
    tokens.forEach((token, row) => {
      embeddings.set(embed(token.id), row * hiddenSize);
      const active = token.steer?.filter((steer) => reaches(steer, token.position));
      for (const layer of new Set(active?.map((steer) => steer.layer))) {
        if (!steered.has(layer)) steered.set(layer, new Float32Array(embeddings.length));
        addSteering(token, layer, steered.get(layer)!.subarray(row * hiddenSize));
      }
    });
    const feeds: Feeds = {
      [ports.embeddings]: input(ports.embeddings, embeddings, dims),
      [ports.predicted]: input(ports.predicted, Int32Array.from(predicted), [predicted.length]),
    };
    ports.steering.forEach((name, layer) => {
      feeds[name] = steered.has(layer) ? input(name, steered.get(layer)!, dims) : noSteering;
    });
    return feeds;
  }

  async function forward(pass: Pass): Promise<Output[]> {
    const { tokens, wantsDistribution, wantsHidden } = pass;
    const predicted = predictedTokens(pass);
    const attending = attention.bind(pass);
    const predicting = head.bind(
      predicted.map((token) => tokens[token]!.target!),
      wantsDistribution,
    );
    const fetched = await session.run(
      { ...attending.feeds, ...predicting.feeds, ...feedsOf(tokens, predicted) },
      [...predicting.fetch, ...attending.fetch, ...(wantsHidden ? ports.hidden : [])],
      { ...attending.into, ...predicting.into },
    );
    attending.after?.(fetched);
    const predictions = await guarded(runtime, async () => predicting.read(fetched));

    const hiddenOf = (token: number): Float32Array[] =>
      ports.hidden.map((name) => fetched[name]!.subarray(token * hiddenSize, (token + 1) * hiddenSize));
    const outputs: Output[] = tokens.map((_, token) => (wantsHidden ? { hidden: hiddenOf(token) } : {}));
    predicted.forEach((token, row) => (outputs[token]!.prediction = predictions[row]));
    return outputs;
  }

  const hostWeights = runtime.backend === 'cpu' ? sum(prepared.manifest.shardBytes) : 0;
  return {
    bytesPerToken: cacheBytesPerToken(config),
    cacheLimit: tightest(bufferLimit(runtime, config), memoryLimit(runtime, hostWeights, 2)),
    maxChunk: attention.maxChunk,
    maxScores: attention.maxScores,
    maxRows: MAX_ROWS,
    capacityStep: attention.capacityStep,
    allocate: attention.allocate,
    forward,
    async dispose() {
      await session.release();
      buffers?.free();
    },
  };
}
