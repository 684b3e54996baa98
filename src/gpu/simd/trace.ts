/** Traces a family's block into runs of the wasm kernels. */
import type { Ops } from '../../models/architectures/architecture.ts';
import type { ModelConfig } from '../../models/architectures/config.ts';
import { architectureOf } from '../../models/architectures/table.ts';
import { addSteering, type InputToken } from '../transformer.ts';
import type { PagedAttention } from './attention.ts';
import { allocateRows, type Machine, rowOf, type Rows } from './machine.ts';
import { heightOf, linears, type Loaded } from './matrices.ts';
import { add, gate, norm } from './token-kernels.ts';

/** The most tokens in a pass. Products are at full speed well before this, and a cancel waits for a pass. */
export const MAX_TOKENS = 32;

type BlockKernels = Record<'norm' | 'headNorm', ReturnType<typeof norm>> & {
  gate: ReturnType<typeof gate>;
  add: typeof add;
};

export function blockKernels({ hiddenSize, headSize, mlpSize, normEpsilon }: ModelConfig): BlockKernels {
  return {
    norm: norm(hiddenSize, normEpsilon),
    headNorm: norm(headSize, normEpsilon),
    gate: gate(mlpSize),
    add,
  };
}

type Step = (tokens: InputToken[]) => void;

/** The step of a block that puts these keys and values into the cache. */
interface Caching {
  step: Step;
  keysAndValues: Rows;
}

export interface Block {
  layer: number;
  steps: Step[];
  /** It lasts until the next block runs. */
  output: Rows;
  caching: Caching;
}

/** A pass through some layers, over buffers in the machine's memory. */
export interface Program {
  input: Rows;
  blocks: Block[];
  /** From the first `count` rows of the last block's output, where the head is among the weights. */
  writeLogits(count: number, logits: Rows): void;
}

export function traceKernels(
  config: ModelConfig,
  layers: number[],
  machine: Machine,
  kernels: BlockKernels,
  weights: Map<string, Loaded[]>,
  attention: PagedAttention,
): Program {
  const { hiddenSize, heads, kvHeads, headSize } = config;
  const linear = linears(machine, weights, MAX_TOKENS);
  const addressOf = (vector: string): number => weights.get(vector)![0]!.address;
  const addTo = (x: Rows, update: number, updateStride: number, count: number): void =>
    machine.run(add, count, { x: x.address, stride: x.stride, update, updateStride, width: x.width });
  const rmsNorm = (x: Rows, weight: number, out: Rows, count: number): void =>
    machine.run(kernels.norm, count, { x: x.address, weight, out: out.address, stride: x.stride });

  // Layers share each result's buffer, which so stays in the processor's cache.
  const buffers = new Map<string, Rows>();
  function buffer(name: string, width: number): Rows {
    if (!buffers.has(name)) buffers.set(name, allocateRows(machine, MAX_TOKENS, width));
    return buffers.get(name)!;
  }

  const cachings: Caching[] = [];
  function opsOf(layer: number, steps: Step[]): Ops<Rows> {
    const own = (weight: string): string => `${layer}.${weight}`;
    const writing = (out: Rows, step: Step): Rows => (steps.push(step), out);
    return {
      linear(x, weight) {
        const [product, out] = [linear(own(weight)), buffer(weight, heightOf(weights.get(own(weight))!))];
        return writing(out, ({ length }) => product(x, length, out));
      },
      addBias(x, bias) {
        const address = addressOf(own(bias));
        return writing(x, ({ length }) => addTo(x, address, 0, length));
      },
      rmsNorm(x, weight) {
        const [address, out] = [addressOf(own(weight)), buffer(weight, hiddenSize)];
        return writing(out, ({ length }) => rmsNorm(x, address, out, length));
      },
      qkNorm(qkv, queryWeight, keyWeight) {
        const stride = 4 * headSize;
        const normHeads = (at: number, count: number, weight: string): void =>
          machine.run(kernels.headNorm, count, { x: at, out: at, weight: addressOf(own(weight)), stride });
        return writing(qkv, (tokens) => {
          for (const token of tokens.keys()) {
            const row = qkv.address + token * qkv.stride;
            normHeads(row, heads, queryWeight);
            normHeads(row + heads * stride, kvHeads, keyWeight);
          }
        });
      },
      attention(qkv, { rope }) {
        const out = buffer('attention', heads * headSize);
        const keysAndValues = { ...qkv, address: qkv.address + 4 * out.width, width: qkv.width - out.width };
        cachings[layer] = { keysAndValues, step: () => attention.store(qkv, layer, rope) };
        steps.push(cachings[layer].step);
        return writing(out, () => attention.attend(qkv, layer, out));
      },
      swiglu: (gateUp) =>
        writing({ ...gateUp, width: gateUp.width / 2 }, ({ length }) =>
          machine.run(kernels.gate, length, { x: gateUp.address, stride: gateUp.stride }),
        ),
      add: (x, update) => writing(x, ({ length }) => addTo(x, update.address, update.stride, length)),
      steer: (update) =>
        writing(update, (tokens) =>
          tokens.forEach(
            (token, row) => token.steer && addSteering(token, layer, rowOf(machine, update, row)),
          ),
        ),
    };
  }

  const input = buffer('input', hiddenSize);
  let x = input;
  const blocks = layers.map((layer) => {
    const steps: Step[] = [];
    x = architectureOf(config).block(opsOf(layer, steps), config, x, layer);
    return { layer, steps, output: x, caching: cachings[layer]! };
  });
  const normed = buffer('norm', hiddenSize);
  return {
    input,
    blocks,
    writeLogits(count, logits) {
      rmsNorm(x, addressOf('norm'), normed, count);
      linear('head')(normed, count, logits);
    },
  };
}
