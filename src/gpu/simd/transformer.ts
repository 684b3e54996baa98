import { min, sum } from 'd3-array';
import { UserError } from '../../core/errors.ts';
import { formatBytes, type Watch } from '../../core/progress.ts';
import { cacheBytesPerToken, type ModelConfig } from '../../models/architectures/config.ts';
import { embeddingName } from '../../models/architectures/table.ts';
import { MAX_TAB_BYTES } from '../../models/needs.ts';
import { wasmLimit } from '../cache-limit.ts';
import type { Runtime } from '../runtimes/runtime.ts';
import {
  type InputToken,
  type Output,
  type Pass,
  predictedTokens,
  type Transformer,
} from '../transformer.ts';
import { loadTable } from '../weights/manifest.ts';
import type { Prepared } from '../weights/prepare.ts';
import { Head } from './head.ts';
import { type CacheShape, PAGE_TOKENS, PagedKvCache, Pages, tokenBytes } from './kv-cache.ts';
import { type KnownToken, LowerLayers } from './lower-layers.ts';
import { type Machine, rowOf } from './machine.ts';
import { tiledTable } from './matrices.ts';
import { openStages } from './stages.ts';
import { type Block, MAX_TOKENS } from './trace.ts';

/** What the cache is sure to have room for in a browser, which does not tell its memory. */
const TAB_CACHE_BYTES = 1.2e9;

/** A quantized model whose cache takes more than this for a token keeps it in 16 bits. A smaller one would be no faster so. */
const LARGE_CACHE_BYTES = 100e3;

function checkFits({ manifest: { label, shardBytes } }: Prepared, room = MAX_TAB_BYTES): void {
  const stored = sum(shardBytes);
  if (stored <= room) return;
  const sizes = `${formatBytes(stored)}, and wasm has room for ${formatBytes(room)}`;
  throw new UserError(
    'out-of-memory',
    `${label} takes ${sizes}. Choose fewer bits, a smaller model or WebGPU.`,
  );
}

/** Runs a block, or takes its results from `entries` where they have them. Keeps there what steering has not reached. */
function runBlock(
  machine: Machine,
  { layer, steps, output, caching }: Block,
  tokens: InputToken[],
  entries: KnownToken[],
): void {
  const keysAndValuesOf = (token: number): Float32Array => rowOf(machine, caching.keysAndValues, token);
  const isUnsteered = (token: number): boolean => layer < tokens[token]!.steer![0]!.layer;
  if (
    entries.length > 0 &&
    entries.every(({ layers }, token) => layer < layers.length && isUnsteered(token))
  ) {
    entries.forEach(({ layers }, token) => {
      keysAndValuesOf(token).set(layers[layer]!.keysAndValues);
      rowOf(machine, output, token).set(layers[layer]!.output);
    });
    return caching.step(tokens);
  }
  let found: Float32Array[] = [];
  for (const step of steps) {
    if (step === caching.step) found = entries.map((_, token) => keysAndValuesOf(token).slice());
    step(tokens);
  }
  entries.forEach(({ layers }, token) => {
    if (layer === layers.length && isUnsteered(token))
      layers.push({ keysAndValues: found[token]!, output: rowOf(machine, output, token).slice() });
  });
}

/**
 * A model on the project's own kernels. ONNX Runtime's wasm build has none for quantized
 * matrices: it unpacks each on every call, or needs four times the memory and bandwidth for floats.
 */
export async function openSimdTransformer(
  model: ModelConfig,
  prepared: Prepared,
  { simd, memory }: Runtime,
  watch?: Watch,
  HeadClass = Head,
): Promise<Transformer> {
  checkFits(prepared, memory);
  const isQuantized = Object.values(prepared.manifest.matrices)
    .flat()
    .some(({ packing }) => packing);
  const config: CacheShape = {
    ...model,
    valueBytes: isQuantized && cacheBytesPerToken(model) > LARGE_CACHE_BYTES ? 2 : 4,
  };
  const mostCacheBytes = memory ? memory - sum(prepared.manifest.shardBytes) : TAB_CACHE_BYTES;
  const stages = await openStages(
    config,
    prepared,
    { threads: simd!, mostCacheBytes, headKernel: HeadClass.kernel },
    watch,
  );
  const last = stages.at(-1)!;
  const dispose = async (): Promise<void> => stages.forEach(({ machine }) => machine.close());
  try {
    const table = embeddingName(config);
    const embed = tiledTable(last.machine, last.weights.get(table)) ?? (await loadTable(prepared, table));
    const head = new HeadClass(last.machine, config.vocabSize, MAX_TOKENS);
    const pages = new Pages(
      config,
      stages.map(({ machine, blocks }) => ({ machine, layers: blocks.length })),
    );
    const lower = new LowerLayers(cacheBytesPerToken(config) + 4 * config.layers * config.hiddenSize);

    async function forward(pass: Pass): Promise<Output[]> {
      const { tokens, wantsDistribution, wantsHidden } = pass;
      const outputs: Output[] = tokens.map(() => (wantsHidden ? { hidden: [] } : {}));
      const entries = wantsHidden ? [] : lower.entriesOf(tokens);
      let states = tokens.map(({ id }): Float32Array => embed(id));
      for (const { machine, attention, input, blocks } of stages) {
        attention.begin(pass);
        states.forEach((state, token) => rowOf(machine, input, token).set(state));
        for (const block of blocks) {
          runBlock(machine, block, tokens, entries);
          outputs.forEach(({ hidden }, token) => hidden?.push(rowOf(machine, block.output, token).slice()));
        }
        states = tokens.map((_, token) => rowOf(machine, blocks.at(-1)!.output, token));
      }

      const predicted = predictedTokens(pass);
      predicted.forEach((token, row) => states[row]!.set(states[token]!));
      last.writeLogits(predicted.length, head.logits);
      predicted.forEach((token, row) => {
        outputs[token]!.prediction = head.predict(row, tokens[token]!.target!, wantsDistribution);
      });
      return outputs;
    }

    const room = min(stages, ({ machine, blocks }) => (machine.freeBytes * config.layers) / blocks.length)!;
    return {
      bytesPerToken: tokenBytes(config),
      // A sequence that starts from another copies one page.
      cacheLimit: wasmLimit(room - PAGE_TOKENS * tokenBytes(config)),
      maxChunk: MAX_TOKENS,
      maxRows: MAX_TOKENS,
      verifies: true,
      capacityStep: PAGE_TOKENS,
      allocate: (rows, capacity) => new PagedKvCache(pages, rows, capacity),
      forward,
      dispose,
    };
  } catch (error) {
    await dispose();
    throw error;
  }
}
