import { sum } from 'd3-array';
import { UserError } from '../../core/errors.ts';
import type { Weights } from '../../core/model-info.ts';
import { isVector, modelWeights } from '../../models/architectures/table.ts';
import type { Description } from '../../models/files.ts';
import type { Matrix, Tensors } from '../../models/tensors.ts';
import type { WeightPlan } from './layout.ts';

/** The two factors of an adapter's branch beside a stack of quantized matrices; none where there is no branch. */
function branchOf({ name, sources, weights }: WeightPlan): WeightPlan[] {
  const downs = weights === 'f32' ? [] : sources.flatMap(({ lowRank }) => lowRank?.down ?? []);
  const ranks = sum(downs, ({ rows }) => rows);
  if (ranks === 0) return [];

  // Each source's rows use only its own columns of the second factor.
  let taken = 0;
  const ups = sources.map(({ name, rows, lowRank }): Matrix => {
    const [first, rank] = [taken, lowRank?.down.rows ?? 0];
    taken += rank;
    return {
      name,
      rows,
      columns: ranks,
      async readRows(start, count) {
        const wide = new Float32Array(count * ranks);
        (await lowRank?.up.readRows(start, count))?.forEach((value, i) => {
          wide[Math.floor(i / rank) * ranks + first + (i % rank)] = lowRank!.scale * value;
        });
        return wide;
      },
    };
  });
  return [
    { name: `${name}.branchIn`, sources: downs, weights: 'f32' },
    { name: `${name}.branchOut`, sources: ups, weights: 'f32' },
  ];
}

/** Vectors end to end, as one. */
function joinedVector(vectors: Matrix[]): Matrix {
  return {
    name: vectors.map(({ name }) => name).join(' or '),
    rows: 1,
    columns: sum(vectors, ({ columns }) => columns),
    async readRows() {
      const parts = await Promise.all(vectors.map((vector) => vector.readRows(0, 1)));
      return Float32Array.from(parts.flatMap((part) => [...part]));
    },
  };
}

/** A language model's weights, in groups that are read separately. Stored shards depend on this order. */
export function decoderWeights(
  { config, quantization }: Pick<Description, 'config' | 'quantization'>,
  asked: Weights,
  tensors: Tensors,
): WeightPlan[][] {
  const weights = quantization && asked !== 'f32' ? 'kept' : asked;
  const specs = modelWeights(config);
  const deeper = modelWeights({ ...config, layers: config.layers + 1 });
  if ([...deeper].some(([name, [first]]) => !specs.has(name) && tensors.has(first!.name))) {
    throw new UserError(
      'damaged-file',
      `The weights have more than the ${config.layers} layers that are configured.`,
    );
  }
  function plan(name: string, precision: WeightPlan['weights'] = weights): WeightPlan {
    const sources = specs.get(name)!.map(({ name, shape }) => tensors.get(name, ...shape));
    return isVector(specs.get(name)!)
      ? { name, sources: [joinedVector(sources)], weights: 'f32' }
      : { name, sources, weights: precision };
  }

  const ofBlocks = [...specs.keys()].filter((name) => name.includes('.'));
  const [vectors, products]: [WeightPlan[], WeightPlan[]] = [[plan('norm')], []];
  for (const name of ofBlocks) (isVector(specs.get(name)!) ? vectors : products).push(plan(name));
  const table = config.tiedHead ? [] : [plan('embedding')];
  // The head keeps 8 bits in a 4-bit model: its errors go straight into the surprisal.
  products.push(plan('head', weights === 'q4' ? 'q8' : weights));
  return [vectors, products, products.flatMap(branchOf), table];
}
