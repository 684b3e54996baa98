/** Row-major. A fit multiplies tens of billions of numbers, which matrix libraries in JavaScript do too slowly. */
export interface Matrix<Values = Float32Array> {
  rows: number;
  columns: number;
  values: Values;
}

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
  for (let at = 0; at < values.length; at++) sums[at % columns]! += values[at]!;
  return Float32Array.from(sums, (sum) => sum / rows);
}

export function minusRow(matrix: Matrix, row: Float32Array): Matrix {
  const values = new Float32Array(matrix.values);
  for (let at = 0; at < values.length; at++) values[at]! -= row[at % matrix.columns]!;
  return { ...matrix, values };
}

export function sumOfSquares(values: Float32Array): number {
  let sum = 0;
  for (let at = 0; at < values.length; at++) sum += values[at]! * values[at]!;
  return sum;
}

/** a · bᵀ, summed in 64 bits. Each pass makes 4 × 2 results, so that their sums stay in registers. */
export function timesTransposed(a: Matrix, b: Matrix): Matrix<Float64Array> {
  const [x, y, depth] = [a.values, b.values, a.columns];
  const values = new Float64Array(a.rows * b.rows);
  for (let row = 0; row < a.rows; row += 4) {
    // At the edges, the last row stands in for those that are missing.
    const [r0, r1, r2, r3] = [0, 1, 2, 3].map((step) => Math.min(row + step, a.rows - 1)) as Four;
    const [x0, x1, x2, x3] = [r0 * depth, r1 * depth, r2 * depth, r3 * depth];
    for (let c0 = 0; c0 < b.rows; c0 += 2) {
      const c1 = Math.min(c0 + 1, b.rows - 1);
      const y0 = c0 * depth;
      const y1 = c1 * depth;
      // prettier-ignore
      let s00 = 0, s01 = 0, s10 = 0, s11 = 0, s20 = 0, s21 = 0, s30 = 0, s31 = 0;
      for (let at = 0; at < depth; at++) {
        const p = y[(y0 + at) | 0]!;
        const q = y[(y1 + at) | 0]!;
        let value = x[(x0 + at) | 0]!;
        s00 += value * p;
        s01 += value * q;
        value = x[(x1 + at) | 0]!;
        s10 += value * p;
        s11 += value * q;
        value = x[(x2 + at) | 0]!;
        s20 += value * p;
        s21 += value * q;
        value = x[(x3 + at) | 0]!;
        s30 += value * p;
        s31 += value * q;
      }
      values[r0 * b.rows + c0] = s00;
      values[r0 * b.rows + c1] = s01;
      values[r1 * b.rows + c0] = s10;
      values[r1 * b.rows + c1] = s11;
      values[r2 * b.rows + c0] = s20;
      values[r2 * b.rows + c1] = s21;
      values[r3 * b.rows + c0] = s30;
      values[r3 * b.rows + c1] = s31;
    }
  }
  return { rows: a.rows, columns: b.rows, values };
}

type Four = [number, number, number, number];

/** a · bᵀ, in 32 bits. */
export function product(a: Matrix, b: Matrix): Matrix {
  const result = timesTransposed(a, b);
  return { ...result, values: new Float32Array(result.values) };
}
