import { describe, expect, test } from 'vitest';
import {
  auroc,
  aurocDifference,
  meanScore,
  normalP,
  someVerdict,
  wilson,
  Z95,
} from '../../src/report/stats/estimate.ts';
import { gainOverRandom, mcnemar, pairedBootstrap, randomFiring } from '../../src/report/stats/paired.ts';
import scipy from '../fixtures/statistics.json';

const signs = ({ n, ups, downs }: { n: number; ups: number; downs: number }) =>
  Array.from({ length: n }, (_, index) => (index < ups ? 1 : index < ups + downs ? -1 : 0));
const near = (value: number, digits = 10) => expect.closeTo(value, digits);

describe('equal to SciPy and scikit-learn', () => {
  test.each(scipy.wilson)('Wilson interval of $count in $n', ({ count, n, low, high }) => {
    expect(wilson(count, n)).toEqual({ value: count / n, low: near(low), high: near(high), count, n });
  });

  test.each(scipy.mcnemar)('McNemar test of $ups against $downs', ({ ups, downs, p }) => {
    expect(mcnemar(ups, downs) / p).toBeCloseTo(1, 7);
  });

  test.each(scipy.signs)('bootstrap of +$ups and −$downs in $n', (given) => {
    expect(pairedBootstrap(signs(given))).toMatchObject({ low: near(given.low), high: near(given.high) });
  });

  test.each(scipy.scores)('mean and resampled bootstrap of scores', ({ first, second, mean, low, high }) => {
    expect(meanScore(first)).toMatchObject({
      value: near(mean.value),
      low: near(mean.low),
      high: near(mean.high),
    });
    const difference = pairedBootstrap(second.map((score, index) => score - first[index]!));
    expect(difference).toMatchObject({ low: near(low, 2), high: near(high, 2) });
  });

  test.each(scipy.auroc)('AUROC $value', ({ positives, negatives, value, low, high }) => {
    expect(auroc(positives, negatives)).toMatchObject({
      value: near(value),
      low: near(low),
      high: near(high),
    });
  });

  test.each(scipy.aurocDifference)(
    'difference of two AUROCs',
    ({ positives, negatives, value, low, high }) => {
      const found = aurocDifference([positives[0]!, negatives[0]!], [positives[1]!, negatives[1]!]);
      expect(found).toMatchObject({ value: near(value), low: near(low), high: near(high) });
    },
  );

  // 2 * scipy.stats.norm.sf(abs(z))
  test.each([
    [0, 1],
    [1, 0.31731050786291415],
    [-2.5, 0.012419330651552265],
    [5, 5.733031437583866e-7],
    [40, 0],
  ])('normal p of z = %f', (z, p) => {
    expect(normalP({ value: z, low: z - Z95, high: z + Z95, n: 9 })).toBeCloseTo(p, 12);
  });

  test.each(scipy.gainOverRandom)('gain over firing at random', ({ gains, fired, value, low, high, p }) => {
    // SciPy's interval and p come from resampling.
    expect(gainOverRandom(gains, fired.map(Boolean))).toMatchObject({
      value: near(value),
      low: near(low, 2),
      high: near(high, 2),
      p: near(p, 2),
    });
  });

  test.each(scipy.randomFiring)('firing on $fired of $n at random', (given) => {
    const { fired, observed, low, high, p } = given;
    expect(randomFiring(signs(given), fired, observed)).toEqual({ low, high, p: near(p, 9) });
  });
});

test('a figure with nothing to divide by is absent', () => {
  expect([wilson(0, 0), meanScore([]), pairedBootstrap([]), auroc([1], [])]).toEqual(
    Array(4).fill(undefined),
  );
});

test('methods that never disagree have p = 1', () => {
  expect(mcnemar(0, 0)).toBe(1);
});

test('a perfect split of a few drafts claims no certainty', () => {
  expect(auroc([3, 4], [1, 2])).toEqual({ value: 1, low: 0, high: 1, n: 4 });
});

test('a claim about some of several gains needs a p that is small for their number', () => {
  const lead = { value: 0.1, low: 0.02, high: 0.18, n: 100, p: 0.02 };
  const none = { value: 0, low: -0.03, high: 0.03, n: 100, p: 1 };
  const harm = { value: -0.2, low: -0.3, high: -0.1, n: 100, p: 0.0001 };
  expect(someVerdict([lead, none])).toBe('supported');
  expect(someVerdict([lead, none, none])).toBe('too little data');
  expect(someVerdict([harm, none])).toBe('not supported');
  expect(someVerdict([harm, undefined])).toBe('too little data');
});
