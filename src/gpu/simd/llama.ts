import type { Watch } from '../../core/progress.ts';
import { cacheBytesPerToken, type LlamaConfig } from '../../models/llama-config.ts';
import { embeddingName } from '../llama/weights.ts';
import type { Fed, Output, Pass, Transformer } from '../transformer.ts';
import type { Prepared } from '../weights/prepare.ts';
import { loadTable } from '../weights/table.ts';
import { PagedAttention } from './attention.ts';
import { attendToPage, joinPages } from './attention-kernels.ts';
import { Head } from './head.ts';
import { Machine, type Threads } from './machine.ts';
import { Matrices, matrixKernels } from './matrices.ts';
import { PAGE_TOKENS, PagedSlab, Pages } from './pages.ts';
import { allocateRows, rowsFrom } from './rows.ts';
import { add, gate, logitSums, norm } from './token-kernels.ts';

/** Products are at full speed well before this, and a cancel waits for a pass. */
const MAX_TOKENS = 32;

/**
 * A Llama on the project's own WebAssembly kernels. ONNX Runtime's wasm build has none for quantized
 * matrices: it unpacks each on every call, or needs four times the memory and bandwidth for floats.
 */
export async function openSimdLlama(
  config: LlamaConfig,
  prepared: Prepared,
  threads: Threads,
  watch?: Watch,
  bare = false,
): Promise<Transformer> {
  const { layers, hiddenSize, mlpSize, heads, kvHeads, headSize } = config;
  const { forms, kernels: forMatrices } = matrixKernels(prepared);
  const kernels = {
    norm: norm(hiddenSize, config.normEpsilon),
    gate: gate(mlpSize),
    page: attendToPage(config),
    join: joinPages(config),
  };
  const machine = await Machine.open([...forMatrices, logitSums, ...Object.values(kernels)], threads);
  try {
    const matrices = new Matrices(machine, prepared, forms, MAX_TOKENS);
    await matrices.load(
      Object.keys(prepared.manifest.matrices).filter((name) => name !== 'embedding'),
      watch,
    );
    const embed = await loadTable(prepared, embeddingName(config));
    const attention = new PagedAttention(machine, config, kernels);
    const head = new Head(machine, config.vocabSize, MAX_TOKENS);
    const pages = new Pages(machine, config);
    const rows = (width: number): ReturnType<typeof allocateRows> => allocateRows(machine, MAX_TOKENS, width);
    const [residual, normed, update] = [rows(hiddenSize), rows(hiddenSize), rows(hiddenSize)];
    const [qkv, mixed, gateUp] = [
      rows((heads + 2 * kvHeads) * headSize),
      rows(heads * headSize),
      rows(2 * mlpSize),
    ];
    const { stride } = residual;
    const valuesOf = (of: typeof residual, token: number): Float32Array =>
      machine.floatsAt(rowsFrom(of, token).address, hiddenSize);

    const normalize = (name: string, count: number): void =>
      machine.run(kernels.norm, count, {
        x: residual.address,
        weight: matrices.vector(name),
        out: normed.address,
        stride,
      });
    const addUpdate = (count: number): void =>
      machine.run(add, count, {
        x: residual.address,
        stride,
        update: update.address,
        updateStride: stride,
        width: hiddenSize,
      });

    function steerUpdate(tokens: Fed[], layer: number): void {
      tokens.forEach(({ steer, position }, token) => {
        if (steer?.layer !== layer || position < steer.from) return;
        const values = valuesOf(update, token);
        for (let i = 0; i < hiddenSize; i++) values[i]! += steer.vector[i]!;
      });
    }

    function predict({ tokens, wantsDistribution }: Pass, outputs: Output[]): void {
      const askers = [...tokens.keys()].filter((token) => tokens[token]!.ask !== undefined);
      askers.forEach((token, row) => valuesOf(residual, row).set(valuesOf(residual, token)));
      normalize('norm', askers.length);
      matrices.linear(normed, 'head', askers.length, head.logits);
      askers.forEach((token, row) => {
        outputs[token]!.prediction = bare
          ? head.bare(row)
          : head.predict(row, tokens[token]!.ask!, wantsDistribution);
      });
    }

    async function forward(pass: Pass): Promise<Output[]> {
      const { tokens, wantsHidden } = pass;
      const count = tokens.length;
      const placed = attention.place(pass);
      const outputs: Output[] = tokens.map(() => (wantsHidden ? { hidden: [] } : {}));
      tokens.forEach(({ id }, token) => valuesOf(residual, token).set(embed(id)));
      for (let layer = 0; layer < layers; layer++) {
        normalize(`${layer}.attentionNorm`, count);
        matrices.linear(normed, `${layer}.qkv`, count, qkv);
        attention.attend(placed, layer, qkv, mixed);
        matrices.linear(mixed, `${layer}.out`, count, update);
        addUpdate(count);

        normalize(`${layer}.mlpNorm`, count);
        matrices.linear(normed, `${layer}.gateUp`, count, gateUp);
        machine.run(kernels.gate, count, { x: gateUp.address, stride: gateUp.stride });
        matrices.linear(gateUp, `${layer}.down`, count, update);
        if (!bare) steerUpdate(tokens, layer);
        addUpdate(count);
        outputs.forEach(({ hidden }, token) => hidden?.push(valuesOf(residual, token).slice()));
      }
      predict(pass, outputs);
      return outputs;
    }

    return {
      bytesPerToken: cacheBytesPerToken(config),
      maxChunk: MAX_TOKENS,
      maxRows: MAX_TOKENS,
      capacityStep: PAGE_TOKENS,
      allocate: (count, capacity) => new PagedSlab(pages, count, capacity),
      forward,
      dispose: async () => machine.close(),
    };
  } catch (error) {
    machine.close();
    throw error;
  }
}
