/** From the hidden states of two kinds of text to a direction at each layer. */
import { sum } from 'd3-array';
import { UserError } from '../../core/errors.ts';
import { seededRandom } from '../../core/random.ts';
import { dot, meanVector, minus, norm, randomDirection, scaledTo } from '../vectors.ts';

/** `pca` centres each pair on its midpoint, and `pca-diff` the differences on their mean: repeng's `pca_center` and `pca_diff`. */
export const DIRECTION_METHODS = ['mean', 'pca', 'pca-diff'] as const;
export type DirectionMethod = (typeof DIRECTION_METHODS)[number];

const MOST_ITERATIONS = 1000;
/** About what float32 can tell apart in a unit vector. */
const SETTLED = 1e-6;

/** The mean of states that come one by one, so that none is kept. */
export class RunningMean {
  count = 0;
  private sums: Float64Array[] = [];

  /** `states` has one for each layer. */
  add(states: readonly Float32Array[]): void {
    if (this.count++ === 0) this.sums = states.map(({ length }) => new Float64Array(length));
    states.forEach((state, layer) => state.forEach((value, at) => (this.sums[layer]![at]! += value)));
  }

  get means(): Float32Array[] {
    return this.sums.map((sums) => Float32Array.from(sums, (total) => total / this.count));
  }
}

/** By power iteration, since a whole decomposition of thousands of wide rows takes minutes a layer. */
function firstSingularVector(rows: readonly Float32Array[]): Float32Array {
  let vector = scaledTo(randomDirection(rows[0]!.length, seededRandom('component')), 1);
  for (let iteration = 0; iteration < MOST_ITERATIONS; iteration++) {
    const product = new Float64Array(vector.length);
    for (const row of rows) {
      const weight = dot(row, vector);
      for (let at = 0; at < row.length; at++) product[at]! += weight * row[at]!;
    }
    const before = vector;
    vector = scaledTo(Float32Array.from(product), 1);
    if (norm(minus(vector, before)) < SETTLED) break;
  }
  return vector;
}

/** Of length 1, and signed so that most pairs have their positive further along it. */
export function firstComponent(
  differences: readonly Float32Array[],
  method: Exclude<DirectionMethod, 'mean'>,
): Float32Array {
  const centre = meanVector(differences);
  const component = firstSingularVector(
    method === 'pca' ? differences : differences.map((row) => minus(row, centre)),
  );
  const along = differences.map((row) => dot(row, component));
  return (sum(along, Math.sign) || sum(along)) < 0 ? component.map((value) => -value) : component;
}

/** Leaves out the layers at which the two sides are the same. */
export function directionsAt(
  layers: readonly number[],
  found: readonly Float32Array[],
): Map<number, Float32Array> {
  if (!found.every((direction) => direction.every(Number.isFinite)))
    throw new UserError('non-finite', 'The model computed a hidden state that is not finite.');
  const directions = new Map(
    layers.map((layer, at) => [layer, found[at]!] as const).filter(([, each]) => norm(each) > 0),
  );
  if (directions.size === 0)
    throw new UserError(
      'bad-input',
      'These texts give no direction: their differences cancel out, or do not vary.',
    );
  return directions;
}
