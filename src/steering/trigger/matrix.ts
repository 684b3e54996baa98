import { dot } from '../vectors.ts';

/** Row-major. */
export interface Matrix<Values = Float32Array> {
  rows: number;
  columns: number;
  values: Values;
}

/** a · bᵀ of rows with `depth` values, by whatever makes large products fast. */
export type Multiply = (a: Float32Array, b: Float32Array, depth: number) => Promise<Float32Array>;

export function rowOf({ columns, values }: Matrix, row: number): Float32Array {
  return values.subarray(row * columns, (row + 1) * columns);
}

export function transposed({ rows, columns, values }: Matrix): Matrix {
  const flipped = new Float32Array(values.length);
  for (let row = 0; row < rows; row++) {
    for (let column = 0; column < columns; column++)
      flipped[column * rows + row] = values[row * columns + column]!;
  }
  return { rows: columns, columns: rows, values: flipped };
}

export function meanRow({ rows, columns, values }: Matrix): Float32Array {
  const sums = new Float64Array(columns);
  for (let start = 0; start < values.length; start += columns) {
    for (let column = 0; column < columns; column++) sums[column]! += values[start + column]!;
  }
  return Float32Array.from(sums, (sum) => sum / rows);
}

export function minusRow(matrix: Matrix, row: Float32Array): Matrix {
  const values = new Float32Array(matrix.values);
  for (let start = 0; start < values.length; start += row.length) {
    for (let column = 0; column < row.length; column++) values[start + column]! -= row[column]!;
  }
  return { ...matrix, values };
}

export const sumOfSquares = (values: Float32Array): number => dot(values, values);

/** a · bᵀ, in 64 bits. */
export function timesTransposed(a: Matrix, b: Matrix): Matrix<Float64Array> {
  const values = new Float64Array(a.rows * b.rows);
  for (let row = 0; row < a.rows; row++) {
    const left = rowOf(a, row);
    for (let column = 0; column < b.rows; column++)
      values[row * b.rows + column] = dot(left, rowOf(b, column));
  }
  return { rows: a.rows, columns: b.rows, values };
}

/** a · bᵀ, in 32 bits. */
export function product(a: Matrix, b: Matrix): Matrix {
  const result = timesTransposed(a, b);
  return { ...result, values: new Float32Array(result.values) };
}
