import { UserError } from '../../core/errors.ts';
import type { Watch } from '../../core/progress.ts';
import type { LlamaConfig } from '../../models/llama-config.ts';
import type { Runtime } from '../backends/runtime.ts';
import { describeDevice, type Feeds, openSession } from '../backends/session.ts';
import { WeightedGraph } from '../graph/weighted-graph.ts';
import type { Fed, Output, Pass, Transformer } from '../transformer.ts';
import type { Prepared } from '../weights/prepare.ts';
import { loadTable } from '../weights/table.ts';
import { deviceAttention } from './device-attention.ts';
import { storageBuffer } from './device-slab.ts';
import { hostAttention } from './host-attention.ts';
import { buildLlama } from './llama-graph.ts';
import { readLikeliest, readSummary } from './summary.ts';
import { embeddingName } from './weights.ts';

const MAX_ROWS = 32;

/** Builds the graph for prepared weights, and turns passes into runs of it. */
export async function openLlama(
  config: LlamaConfig,
  prepared: Prepared,
  runtime: Runtime,
  watch?: Watch,
  bare = false,
): Promise<Transformer & { device: string }> {
  const { Tensor, gpu } = runtime;
  const { hiddenSize, vocabSize } = config;
  const graph = new WeightedGraph(prepared, runtime);
  const attention = gpu?.fusedChunk
    ? deviceAttention(graph, config, runtime, gpu)
    : hostAttention(graph, config, runtime);
  const ports = buildLlama(graph, config, attention, bare);
  const readPrediction = bare ? readLikeliest : readSummary;
  const embed = await loadTable(prepared, embeddingName(config));
  const session = await openSession(runtime, graph, watch);

  const zeroBuffer = gpu && storageBuffer(gpu.device, 4 * hiddenSize);
  const noSteering = zeroBuffer
    ? Tensor.fromGpuBuffer(zeroBuffer, { dataType: 'float32', dims: [1, hiddenSize] })
    : new Tensor(new Float32Array(hiddenSize), [1, hiddenSize]);

  function feedsOf(tokens: Fed[], askers: number[]): Feeds {
    const dims = [tokens.length, hiddenSize];
    const embeddings = new Float32Array(tokens.length * hiddenSize);
    const steered = new Map<number, Float32Array>();
    tokens.forEach(({ id, position, steer }, token) => {
      embeddings.set(embed(id), token * hiddenSize);
      if (bare || !steer || position < steer.from) return;
      if (!steered.has(steer.layer)) steered.set(steer.layer, new Float32Array(embeddings.length));
      steered.get(steer.layer)!.set(steer.vector, token * hiddenSize);
    });
    const feeds: Feeds = {
      [ports.embeddings]: new Tensor(embeddings, dims),
      [ports.askers]: new Tensor('int32', askers, [askers.length]),
    };
    if (ports.askedIds) {
      const ids = askers.map((token) => tokens[token]!.ask!);
      feeds[ports.askedIds] = new Tensor('int32', ids, [ids.length, 1]);
    }
    ports.steering.forEach((input, layer) => {
      feeds[input] = steered.has(layer) ? new Tensor(steered.get(layer)!, dims) : noSteering;
    });
    return feeds;
  }

  async function forward(pass: Pass): Promise<Output[]> {
    const { tokens, wantsDistribution, wantsHidden } = pass;
    if (bare && (wantsDistribution || wantsHidden)) {
      throw new UserError('bad-input', 'A model that was loaded bare only decodes greedily.');
    }
    const askers = [...tokens.keys()].filter((token) => tokens[token]!.ask !== undefined);
    const { feeds, into, fetch, after } = attention.bind(pass);
    const fetched = await session.run(
      { ...feeds, ...feedsOf(tokens, askers) },
      [
        ports.summary,
        ...fetch,
        ...(wantsDistribution ? [ports.logp!] : []),
        ...(wantsHidden ? ports.hidden : []),
      ],
      into,
    );
    after?.(fetched);

    const rowOf = (name: string, row: number, width: number): Float32Array =>
      fetched[name]!.subarray(row * width, (row + 1) * width);
    const outputs: Output[] = tokens.map((_, token) =>
      wantsHidden ? { hidden: ports.hidden.map((name) => rowOf(name, token, hiddenSize)) } : {},
    );
    askers.forEach((token, row) => {
      const distribution = wantsDistribution ? rowOf(ports.logp!, row, vocabSize) : undefined;
      outputs[token]!.prediction = { ...readPrediction(fetched[ports.summary]!, row), distribution };
    });
    return outputs;
  }

  return {
    device: describeDevice(runtime, graph),
    bytesPerToken: 2 * config.layers * config.kvHeads * config.headSize * 4,
    maxChunk: attention.maxChunk,
    maxRows: MAX_ROWS,
    capacityStep: attention.capacityStep,
    allocate: attention.allocate,
    forward,
    async dispose() {
      await session.release();
      zeroBuffer?.destroy();
    },
  };
}
