import { range } from 'd3-array';
import type { LlamaConfig } from '../../models/llama-config.ts';
import type { Fed, Output, Pass } from '../transformer.ts';
import { type AttentionKernels, attentionKernels, PagedAttention } from './attention.ts';
import { Head } from './head.ts';
import { linears } from './linear.ts';
import type { Loaded } from './load-matrices.ts';
import type { Machine } from './machine.ts';
import { round } from './product-kernels.ts';
import { allocateRows, type Rows, rowsFrom } from './rows.ts';
import { add, gate, largestLogits, logitSums, norm } from './token-kernels.ts';

/** In a pass. Products are at full speed well before this, and a cancel waits for a pass. */
export const MAX_TOKENS = 32;

interface LlamaKernels extends AttentionKernels {
  norm: ReturnType<typeof norm>;
  gate: ReturnType<typeof gate>;
  round: typeof round;
  add: typeof add;
  logitSums: typeof logitSums;
  largestLogits: typeof largestLogits;
}

export function llamaKernels(config: LlamaConfig): LlamaKernels {
  const sized = { norm: norm(config.hiddenSize, config.normEpsilon), gate: gate(config.mlpSize) };
  return { ...attentionKernels(config), ...sized, round, add, logitSums, largestLogits };
}

export interface LoadedLlama {
  machine: Machine;
  kernels: LlamaKernels;
  matrices: Map<string, Loaded[]>;
  embed(id: number): Float32Array;
}

/** A Llama's pass, as runs of kernels. */
export function llamaForward(
  config: LlamaConfig,
  { machine, kernels, matrices, embed }: LoadedLlama,
  bare: boolean,
): (pass: Pass) => Output[] {
  const { hiddenSize, mlpSize, heads, kvHeads, headSize } = config;
  const rows = (width: number): Rows => allocateRows(machine, MAX_TOKENS, width);
  const [residual, normed, update] = [rows(hiddenSize), rows(hiddenSize), rows(hiddenSize)];
  const [qkv, mixes, gateUp] = [
    rows((heads + 2 * kvHeads) * headSize),
    rows(heads * headSize),
    rows(2 * mlpSize),
  ];
  const { stride } = residual;
  const attention = new PagedAttention(machine, config, kernels, { qkv, mixes, count: MAX_TOKENS });
  const head = new Head(machine, config.vocabSize, MAX_TOKENS);

  const linear = linears(machine, matrices, MAX_TOKENS);
  const normOf = (name: string): ((count: number) => void) => {
    const values = {
      x: residual.address,
      weight: matrices.get(name)![0]!.address,
      out: normed.address,
      stride,
    };
    return (count) => machine.run(kernels.norm, count, values);
  };
  const blocks = range(config.layers).map((layer) => ({
    attentionNorm: normOf(`${layer}.attentionNorm`),
    qkv: linear(`${layer}.qkv`),
    out: linear(`${layer}.out`),
    mlpNorm: normOf(`${layer}.mlpNorm`),
    gateUp: linear(`${layer}.gateUp`),
    down: linear(`${layer}.down`),
  }));
  const [lastNorm, toLogits] = [normOf('norm'), linear('head')];
  const adding = {
    x: residual.address,
    stride,
    update: update.address,
    updateStride: stride,
    width: hiddenSize,
  };
  const valuesOf = (of: Rows, token: number): Float32Array =>
    machine.floatsAt(rowsFrom(of, token).address, hiddenSize);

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
    lastNorm(askers.length);
    toLogits(normed, askers.length, head.logits);
    askers.forEach((token, row) => {
      outputs[token]!.prediction = bare
        ? head.bare(row)
        : head.predict(row, tokens[token]!.ask!, wantsDistribution);
    });
  }

  return (pass) => {
    const { tokens, wantsHidden } = pass;
    const count = tokens.length;
    const outputs: Output[] = tokens.map(() => (wantsHidden ? { hidden: [] } : {}));
    attention.begin(pass);
    tokens.forEach(({ id }, token) => valuesOf(residual, token).set(embed(id)));
    blocks.forEach((block, layer) => {
      block.attentionNorm(count);
      block.qkv(normed, count, qkv);
      attention.attend(layer);
      block.out(mixes, count, update);
      machine.run(add, count, adding);

      block.mlpNorm(count);
      block.gateUp(normed, count, gateUp);
      machine.run(kernels.gate, count, { x: gateUp.address, stride: gateUp.stride });
      block.down(gateUp, count, update);
      if (!bare) steerUpdate(tokens, layer);
      machine.run(add, count, adding);
      if (wantsHidden)
        outputs.forEach(({ hidden }, token) => hidden!.push(valuesOf(residual, token).slice()));
    });
    predict(pass, outputs);
    return outputs;
  };
}
