import fc from 'fast-check';
import { expect, test } from 'vitest';
import { seededRandom } from '../../src/core/random.ts';
import { product, rowOf, timesTransposed } from '../../src/steering/matrix.ts';
import { fitRidge, principalComponents, project } from '../../src/steering/ridge.ts';
import { readFixture } from '../support/fixtures.ts';

const matrixOf = (rows: number[][]) => ({
  rows: rows.length,
  columns: rows[0].length,
  values: Float32Array.from(rows.flat()),
});

test.each(readFixture('ridge-reference.json'))(
  'equals scikit-learn on $name',
  (reference: Record<string, never>) => {
    const components = principalComponents(matrixOf(reference.inputs), reference.rank ?? undefined);
    const { weight, bias, strength } = fitRidge(components, matrixOf(reference.targets));
    expect(strength / reference.strength).toBeCloseTo(1, 5);
    // Exact leave-one-out chooses at most one step away.
    expect(Math.abs(Math.log10(strength / reference.leaveOneOutStrength))).toBeLessThan(0.26);
    const predicted = product(project(components, matrixOf(reference.new)), weight).values;
    matrixOf(reference.predicted).values.forEach((value, at) =>
      expect(predicted[at] + bias[at % bias.length]).toBeCloseTo(value, 4),
    );
  },
);

test('multiplies matrices of every shape', () => {
  const size = fc.integer({ min: 1, max: 9 });
  const random = seededRandom('matrices');
  const filled = (rows: number, columns: number) => ({
    rows,
    columns,
    values: Float32Array.from({ length: rows * columns }, random),
  });
  fc.assert(
    fc.property(size, size, size, (m, n, depth) => {
      const [a, b] = [filled(m, depth), filled(n, depth)];
      const dot = (at: number) =>
        rowOf(a, Math.floor(at / n)).reduce((sum, value, k) => sum + value * rowOf(b, at % n)[k], 0);
      expect(timesTransposed(a, b).values).toEqual(Float64Array.from({ length: m * n }, (_, at) => dot(at)));
    }),
    { seed: 1 },
  );
});

test('repeated inputs add no components, and equal ones are refused', () => {
  const [first, second] = [
    [0.1, 0.7, 5.3, 1, 2, 3],
    [0.3, 0.2, 5.1, 1, 2, 3],
  ];
  expect(principalComponents(matrixOf([first, second, first, second, first])).eigenvalues).toHaveLength(1);
  expect(() => principalComponents(matrixOf([first, first, first]))).toThrow('no difference');
});
