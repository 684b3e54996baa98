import { afterAll, expect, test } from 'vitest';
import { openNodeRuntime } from '../../src/gpu/runtimes/node.ts';
import { openMultiplier } from '../../src/gpu/multiply.ts';
import { product } from '../../src/steering/trigger/matrix.ts';
import { fitRidge, principalComponents, project } from '../../src/steering/trigger/ridge.ts';
import { readFixture } from '../support/fixtures.ts';

// The limit is so low that products are made in several runs.
const { multiply, dispose } = await openMultiplier(await openNodeRuntime('cpu', 1), 90);
afterAll(dispose);

const matrixOf = (rows: number[][]) => ({
  rows: rows.length,
  columns: rows[0].length,
  values: Float32Array.from(rows.flat()),
});

test.each(readFixture('ridge-reference.json'))(
  'equals scikit-learn on $name',
  async (reference: Record<string, never>) => {
    const components = principalComponents(matrixOf(reference.inputs), reference.rank ?? undefined);
    const { weight, bias, strength } = await fitRidge(components, matrixOf(reference.targets), multiply);
    expect(strength / reference.strength).toBeCloseTo(1, 5);
    // Exact leave-one-out chooses at most one step away.
    expect(Math.abs(Math.log10(strength / reference.leaveOneOutStrength))).toBeLessThan(0.26);
    const predicted = product(project(components, matrixOf(reference.new)), weight).values;
    matrixOf(reference.predicted).values.forEach((value, at) =>
      expect(predicted[at] + bias[at % bias.length]).toBeCloseTo(value, 4),
    );
  },
);

test('repeated inputs add no components, and equal ones are refused', () => {
  const [first, second] = [
    [0.1, 0.7, 5.3, 1, 2, 3],
    [0.3, 0.2, 5.1, 1, 2, 3],
  ];
  expect(principalComponents(matrixOf([first, second, first, second, first])).eigenvalues).toHaveLength(1);
  expect(() => principalComponents(matrixOf([first, first, first]))).toThrow('no difference');
});
