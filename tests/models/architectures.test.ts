import { range, sum } from 'd3-array';
import { expect, test } from 'vitest';
import type { Context } from '../../src/core/engine.ts';
import { blobRepository } from '../../src/io/browser-repository.ts';
import type { Ops } from '../../src/models/architectures/architecture.ts';
import type { ModelConfig } from '../../src/models/architectures/config.ts';
import { ARCHITECTURES, modelWeights, parseConfig } from '../../src/models/architectures/table.ts';
import { writeGguf } from '../../src/models/gguf/write.ts';
import type { Tensors } from '../../src/models/tensors.ts';
import { largestGap } from '../gpu/reference.ts';
import { extended } from '../support/extended-family.ts';
import { randomLlama } from '../support/random-llama.ts';
import { engineOf } from '../support/tiny-engine.ts';

ARCHITECTURES.extended = extended;

type Rows = number[][];

const dot = (a: number[], b: number[]) => sum(a, (value, i) => value * b[i]);
const plus = (a: number[], b: ArrayLike<number>) => a.map((value, i) => value + b[i]);
const chunks = (values: number[], size: number) =>
  range(0, values.length, size).map((at) => values.slice(at, at + size));

function logSoftmax(logits: number[]) {
  const normaliser = Math.log(sum(logits, (logit) => Math.exp(logit)));
  return logits.map((logit) => logit - normaliser);
}

/** The model's log-probabilities at every position, with each op written out in float64. */
async function plainForward(config: ModelConfig, tensors: Tensors, { ids, steer }: Context) {
  const { heads, kvHeads, headSize, mlpSize } = config;
  const weights: Record<string, Rows> = {};
  for (const [name, specs] of modelWeights(config)) {
    weights[name] = [];
    for (const spec of specs) {
      const { rows, columns, readRows } = tensors.get(spec.name, ...spec.shape);
      // The made-up values depend on where a read starts, and these are the reads of `writeGguf`.
      for (const start of range(0, rows, 4 * headSize))
        weights[name].push(
          ...chunks([...(await readRows(start, Math.min(4 * headSize, rows - start)))], columns),
        );
    }
  }
  const norm = (row: number[], name: string) => {
    const rms = Math.sqrt(dot(row, row) / row.length + config.normEpsilon);
    return row.map((value, i) => (value / rms) * weights[name][0][i]);
  };
  const times = (row: number[], name: string) => weights[name].map((weight) => dot(row, weight));
  const rotated = (head: number[], position: number) =>
    head.map((value, i) => {
      const half = headSize / 2;
      const angle = position * config.ropeFrequencies[i % half];
      return value * Math.cos(angle) + (i < half ? -head[i + half] : head[i - half]) * Math.sin(angle);
    });

  function attention(qkv: Rows, { rope }: { rope: boolean }) {
    const tokens = qkv.map((row, position) =>
      chunks(row, headSize).map((head, i) => (rope && i < heads + kvHeads ? rotated(head, position) : head)),
    );
    return tokens.map((token, position) =>
      range(heads).flatMap((head) => {
        const [key, past] = [heads + Math.floor((head * kvHeads) / heads), tokens.slice(0, position + 1)];
        const logps = logSoftmax(past.map((other) => dot(token[head], other[key]) / Math.sqrt(headSize)));
        return range(headSize).map((i) =>
          sum(past, (other, at) => Math.exp(logps[at]) * other[key + kvHeads][i]),
        );
      }),
    );
  }
  const opsOf = (layer: number): Ops<Rows> => ({
    linear: (x, weight) => x.map((row) => times(row, `${layer}.${weight}`)),
    addBias: (x, bias) => x.map((row) => plus(row, weights[`${layer}.${bias}`].flat())),
    rmsNorm: (x, weight) => x.map((row) => norm(row, `${layer}.${weight}`)),
    qkNorm: (qkv, q, k) =>
      qkv.map((row) =>
        chunks(row, headSize).flatMap((head, i) =>
          i < heads + kvHeads ? norm(head, `${layer}.${i < heads ? q : k}`) : head,
        ),
      ),
    attention,
    swiglu: (x) =>
      x.map((row) => range(mlpSize).map((i) => (row[i] / (1 + Math.exp(-row[i]))) * row[mlpSize + i])),
    add: (x, update) => x.map((row, token) => plus(row, update[token])),
    steer: (x) =>
      x.map((row, at) => (steer?.layer === layer && at >= steer.from ? plus(row, steer.vector) : row)),
  });

  let x = ids.map((id) => (weights.embedding ?? weights.head)[id]);
  for (const layer of range(config.layers))
    x = ARCHITECTURES[config.architecture].block(opsOf(layer), config, x, layer);
  return x.flatMap((row) => logSoftmax(times(norm(row, 'norm'), 'head')));
}

test.each(Object.keys(ARCHITECTURES))(
  'a model of the family %s is packed, read back, and run on both backends as its block says',
  async (type) => {
    const { description, tensors } = await randomLlama({ model_type: type, num_hidden_layers: 3 });
    const vector = Float32Array.from(range(description.config.hiddenSize), (i) => (i % 3) - 1);
    // Longer than a page of the wasm cache, and than its chunk.
    const context = { ids: range(40).map((i) => 3 + ((i * i) % 290)), steer: { layer: 1, from: 5, vector } };
    const expected = await plainForward(description.config, tensors, context);

    const pieces: BlobPart[] = [];
    for await (const piece of writeGguf(type, description, tensors, 'F32')) pieces.push(piece.slice());
    const repository = await blobRepository(type, [['model.gguf', new Blob(pieces)]]);
    for (const backend of ['cpu', 'wasm'] as const) {
      const engine = await engineOf(repository, { backend });
      const rows = await engine.distributions(context, 0);
      await engine.dispose();
      expect(engine.info.architecture).toBe(type);
      expect(
        largestGap(
          rows.flatMap((row) => [...row]),
          expected,
        ),
        backend,
      ).toBeLessThan(1e-4);
    }
  },
);

test('a refusal lists every family of the table', () => {
  expect(() => parseConfig({ owner: 'm', what: 'config.json', json: { model_type: 'toString' } })).toThrow(
    'its architecture is "toString", and only "llama", "smollm3", and "extended" are supported (Llama 3, SmolLM2, SmolLM3, none)',
  );
});
