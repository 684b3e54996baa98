/** Logistic regression with an L2 penalty, on inputs that are wider than they are many. */
import { sum } from 'd3-array';

export interface Linear {
  weights: number[];
  bias: number;
}

/** scikit-learn's C, times the width. It is fixed, so that nothing is tuned on the drafts that it is scored on. */
const WEAKNESS = 10;
const TOLERANCE = 1e-7;
const MOST_STEPS = 50;

export const sigmoid = (score: number): number => 1 / (1 + Math.exp(-score));

export function dot(a: ArrayLike<number>, b: ArrayLike<number>): number {
  let total = 0;
  for (let at = 0; at < a.length; at++) total += a[at]! * b[at]!;
  return total;
}

function addScaled(to: Float64Array, row: Float64Array, scale: number): void {
  for (let at = 0; at < to.length; at++) to[at]! += scale * row[at]!;
}

/** Solves A·x = b by conjugate gradients, given the product with A. */
function solve(times: (vector: Float64Array) => Float64Array, b: Float64Array): Float64Array {
  const [x, residual] = [new Float64Array(b.length), b.slice()];
  let [direction, size] = [b, dot(b, b)];
  const enough = 1e-4 * size;
  for (let step = 0; step < b.length && size > enough; step++) {
    const turned = times(direction);
    const length = size / dot(direction, turned);
    addScaled(x, direction, length);
    addScaled(residual, turned, -length);
    const kept = dot(residual, residual) / size;
    direction = residual.map((value, at) => value + kept * direction[at]!);
    size *= kept;
  }
  return x;
}

/** Standardises each input, and takes Newton steps. The result reads raw inputs. */
export function fitLogistic(inputs: readonly Float32Array[], labels: readonly boolean[]): Linear {
  const [count, width] = [inputs.length, inputs[0]!.length];
  const centre = Float64Array.from({ length: width }, (_, at) => sum(inputs, (row) => row[at]) / count);
  const spread = centre.map(
    (mean, at) => Math.sqrt(sum(inputs, (row) => (row[at]! - mean) ** 2) / count) || 1,
  );
  // The last input is the bias's, which has no penalty.
  const rows = inputs.map((row) =>
    Float64Array.of(...centre.map((mean, at) => (row[at]! - mean) / spread[at]!), 1),
  );
  const penalised = (
    vector: Float64Array,
    weightOf: (row: Float64Array, at: number) => number,
  ): Float64Array => {
    const total = vector.map((value, at) => (at < width ? (value * width) / WEAKNESS : 0));
    rows.forEach((row, at) => addScaled(total, row, weightOf(row, at)));
    return total;
  };

  const fitted = new Float64Array(width + 1);
  for (let step = 0; step < MOST_STEPS; step++) {
    const p = rows.map((row) => sigmoid(dot(row, fitted)));
    const gradient = penalised(fitted, (_, at) => p[at]! - Number(labels[at]));
    if (Math.sqrt(dot(gradient, gradient)) < TOLERANCE * count) break;
    const curvature = (vector: Float64Array): Float64Array =>
      penalised(vector, (row, at) => p[at]! * (1 - p[at]!) * dot(row, vector));
    addScaled(fitted, solve(curvature, gradient), -1);
  }
  const weights = [...spread].map((scale, at) => fitted[at]! / scale);
  return { weights, bias: fitted[width]! - dot(weights, centre) };
}
