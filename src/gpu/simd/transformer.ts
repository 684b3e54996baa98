import { min, sum } from 'd3-array';
import { UserError } from '../../core/errors.ts';
import { formatBytes, type Watch } from '../../core/progress.ts';
import { cacheBytesPerToken, type ModelConfig } from '../../models/architectures/config.ts';
import { embeddingName, isVector, modelWeights } from '../../models/architectures/table.ts';
import { MAX_WASM_BYTES } from '../../models/needs.ts';
import { wasmLimit } from '../cache-limit.ts';
import { type Output, type Pass, predictedTokens, type Transformer } from '../transformer.ts';
import { loadTable } from '../weights/manifest.ts';
import type { Prepared } from '../weights/prepare.ts';
import { attentionKernels, PagedAttention } from './attention.ts';
import { Head } from './head.ts';
import { PAGE_TOKENS, PagedKvCache, Pages } from './kv-cache.ts';
import { LowerLayers } from './lower-layers.ts';
import { Machine, rowOf, type Threads } from './machine.ts';
import { matrixLoader } from './matrices.ts';
import { blockKernels, MAX_TOKENS, traceKernels } from './trace.ts';

function checkFits({ manifest: { label, shardBytes } }: Prepared): void {
  const stored = sum(shardBytes);
  if (stored <= MAX_WASM_BYTES) return;
  const sizes = `${formatBytes(stored)}, and wasm has room for ${formatBytes(MAX_WASM_BYTES)}`;
  throw new UserError(
    'out-of-memory',
    `${label} takes ${sizes}. Choose fewer bits, a smaller model or WebGPU.`,
  );
}

/**
 * A model on the project's own WebAssembly kernels. ONNX Runtime's wasm build has none for quantized
 * matrices: it unpacks each on every call, or needs four times the memory and bandwidth for floats.
 */
export async function openSimdTransformer(
  config: ModelConfig,
  prepared: Prepared,
  threads: Threads,
  watch?: Watch,
  HeadClass = Head,
): Promise<Transformer> {
  checkFits(prepared);
  const vectors = [...modelWeights(config)].filter(([, tensors]) => isVector(tensors));
  const loader = matrixLoader(prepared, new Set(vectors.map(([name]) => name)));
  const [ofBlock, ofAttention] = [blockKernels(config), attentionKernels(config)];
  const kernels = [...loader.kernels, ...Object.values({ ...ofBlock, ...ofAttention }), HeadClass.kernel];
  const machine = await Machine.open(kernels, threads);
  try {
    const weights = await loader.load(machine, watch);
    const embed = await loadTable(prepared, embeddingName(config));
    const attention = new PagedAttention(machine, config, ofAttention, MAX_TOKENS);
    const { embeddings, blocks, writeLogits } = traceKernels(config, machine, ofBlock, weights, attention);
    const head = new HeadClass(machine, config.vocabSize, MAX_TOKENS);
    const pages = new Pages(machine, config);
    const lower = new LowerLayers(cacheBytesPerToken(config) + 4 * config.layers * config.hiddenSize);

    async function forward(pass: Pass): Promise<Output[]> {
      const { tokens, wantsDistribution, wantsHidden } = pass;
      const outputs: Output[] = tokens.map(() => (wantsHidden ? { hidden: [] } : {}));
      attention.begin(pass);
      tokens.forEach(({ id }, token) => rowOf(machine, embeddings, token).set(embed(id)));
      const entries = wantsHidden ? [] : lower.entriesOf(tokens);
      const known =
        min(entries, ({ layers }, token) => Math.min(layers.length, tokens[token]!.steer![0]!.layer)) ?? 0;
      for (const [layer, { steps, output, caching }] of blocks.entries()) {
        const keysAndValuesOf = (token: number): Float32Array =>
          rowOf(machine, caching.qkv, token).subarray(config.heads * config.headSize);
        if (layer < known) {
          entries.forEach(({ layers }, token) => {
            keysAndValuesOf(token).set(layers[layer]!.keysAndValues);
            rowOf(machine, output, token).set(layers[layer]!.output);
          });
          caching.step(tokens);
          continue;
        }
        let found: Float32Array[] = [];
        for (const step of steps) {
          if (step === caching.step) found = entries.map((_, token) => keysAndValuesOf(token).slice());
          step(tokens);
        }
        entries.forEach(({ layers }, token) => {
          if (layer === layers.length && layer < tokens[token]!.steer![0]!.layer)
            layers.push({ keysAndValues: found[token]!, output: rowOf(machine, output, token).slice() });
        });
        outputs.forEach(({ hidden }, token) => hidden?.push(rowOf(machine, output, token).slice()));
      }

      const [predicted, last] = [predictedTokens(pass), blocks.at(-1)!.output];
      predicted.forEach((token, row) => rowOf(machine, last, row).set(rowOf(machine, last, token)));
      writeLogits(predicted.length, head.logits);
      predicted.forEach((token, row) => {
        outputs[token]!.prediction = head.predict(row, tokens[token]!.target!, wantsDistribution);
      });
      return outputs;
    }

    return {
      bytesPerToken: cacheBytesPerToken(config),
      // A sequence that starts from another copies one page.
      cacheLimit: wasmLimit(machine.freeBytes - PAGE_TOKENS * cacheBytesPerToken(config)),
      maxChunk: MAX_TOKENS,
      maxRows: MAX_TOKENS,
      verifies: true,
      capacityStep: PAGE_TOKENS,
      allocate: (rows, capacity) => new PagedKvCache(pages, rows, capacity),
      forward,
      dispose: async () => machine.close(),
    };
  } catch (error) {
    machine.close();
    throw error;
  }
}
