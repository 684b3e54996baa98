/** Ridge regression with an intercept. The inputs are decomposed once, and then serve every layer and strength. */
import { least, range, sum } from 'd3-array';
import { EigenvalueDecomposition, WrapperMatrix1D } from 'ml-matrix';
import { UserError } from '../../core/errors.ts';
import {
  type Matrix,
  meanRow,
  minusRow,
  type Multiply,
  product,
  sumOfSquares,
  timesTransposed,
  transposed,
} from './matrix.ts';
import { stacked } from '../vectors.ts';

/** Directions with less variance than this, against the inputs' sum of squares, are rounding error. */
const NEGLIGIBLE = 1e-10;
/** The strengths that are tried, against the mean eigenvalue. */
const STRENGTHS = range(-16, 17).map((step) => 10 ** (step / 4));

/** Principal components, scaled so that each has variance 1. */
export interface Components {
  center: Float32Array;
  /** Components × input width. */
  basis: Matrix;
  /** Of XᵀX, largest first. */
  eigenvalues: number[];
  /** Components × training rows. */
  scores: Matrix;
}

export interface RidgeFit {
  /** Output width × components. */
  weight: Matrix;
  /** The mean of the targets. */
  bias: Float32Array;
  /** scikit-learn's `alpha`. */
  strength: number;
}

/** Each row's coordinates in the basis. */
export function project({ center, basis }: Pick<Components, 'center' | 'basis'>, inputs: Matrix): Matrix {
  return product(minusRow(inputs, center), basis);
}

export function principalComponents(inputs: Matrix, rank = Infinity): Components {
  const { rows, columns } = inputs;
  const center = meanRow(inputs);
  const centred = minusRow(inputs, center);
  const flipped = transposed(centred);
  // XXᵀ and XᵀX have the same eigenvalues, so the smaller will do.
  const side = rows < columns ? centred : flipped;
  const gram = new WrapperMatrix1D(timesTransposed(side, side).values, { rows: side.rows });
  const { realEigenvalues: all, eigenvectorMatrix } = new EigenvalueDecomposition(gram, {
    assumeSymmetric: true,
  });
  const floor = NEGLIGIBLE * sumOfSquares(inputs.values);
  const kept = range(all.length)
    .filter((at) => all[at]! > floor)
    .sort((a, b) => all[b]! - all[a]!)
    .slice(0, Math.min(rank, rows - 1));
  if (kept.length === 0) {
    throw new UserError(
      'bad-input',
      'The encoder sees no difference between these questions. Use other questions, or an encoder for their language.',
    );
  }
  const scaled = kept.map((at) => {
    const scale = Math.sqrt(rows) / (side === centred ? all[at]! : Math.sqrt(all[at]!));
    return Float32Array.from(eigenvectorMatrix.getColumn(at), (value) => value * scale);
  });
  const vectors = { rows: kept.length, columns: side.rows, values: stacked(scaled) };
  const basis = side === centred ? product(vectors, flipped) : vectors;
  return { center, basis, eigenvalues: kept.map((at) => all[at]!), scores: product(basis, centred) };
}

/**
 * Chooses the strength by generalised cross-validation: the leave-one-out error with every row's leverage
 * taken as the mean leverage, which needs no second pass over the targets.
 */
export async function fitRidge(
  { eigenvalues, scores }: Components,
  targets: Matrix,
  multiply: Multiply,
): Promise<RidgeFit> {
  const { rows } = targets;
  const rank = eigenvalues.length;
  const bias = meanRow(targets);
  const centred = transposed(minusRow(targets, bias));
  const sums = await multiply(centred.values, scores.values, rows);

  const explained = new Float64Array(rank);
  for (let at = 0; at < sums.length; at++) explained[at % rank]! += sums[at]! ** 2 / rows;
  const unreached = rows - 1 - rank;
  const unexplained = unreached > 0 ? Math.max(0, sumOfSquares(centred.values) - sum(explained)) : 0;
  const crossValidated = (strength: number): number => {
    const left = eigenvalues.map((value) => strength / (value + strength));
    return (
      (unexplained + sum(left, (share, at) => share ** 2 * explained[at]!)) / (unreached + sum(left)) ** 2
    );
  };
  const scale = sum(eigenvalues) / rank;
  const strength = least(
    STRENGTHS.map((factor) => factor * scale),
    crossValidated,
  )!;

  const shrink = eigenvalues.map((value) => value / (value + strength) / rows);
  const values = new Float32Array(sums.length);
  for (let at = 0; at < sums.length; at++) values[at] = sums[at]! * shrink[at % rank]!;
  return { weight: { rows: targets.columns, columns: rank, values }, bias, strength };
}
