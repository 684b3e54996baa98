import { expect, test } from 'vitest';
import { seededRandom } from '../../src/core/random.ts';
import { sampler } from '../../src/gpu/schedule/sampler.ts';

const P = [0.05, 0.5, 0.15, 0.3];
const prediction = {
  top: [{ id: 1, logp: Math.log(0.5) }],
  entropy: 1,
  distribution: Float32Array.from(P, Math.log),
};

/** The share of each token over evenly spread random numbers. */
function shares(temperature: number, topP: number) {
  const counts = P.map(() => 0);
  for (let draw = 0.5; draw < 1000; draw++)
    counts[sampler(temperature, topP, () => draw / 1000)(prediction).id]++;
  return counts.map((count) => count / 1000);
}

test.each([
  [1, 1, P],
  [1, 0.9, [0, 0.5 / 0.95, 0.15 / 0.95, 0.3 / 0.95]],
  [1, 0.6, [0, 0.625, 0, 0.375]],
  [1, 0.01, [0, 1, 0, 0]],
  // The squares hold 0.365, of which the two likeliest have 93%.
  [0.5, 0.9, [0, 0.25 / 0.34, 0, 0.09 / 0.34]],
])(
  'at temperature %d, top-p %d keeps the fewest tokens that hold that share',
  (temperature, topP, expected) => {
    expect(shares(temperature, topP)).toEqual(expected.map((share) => expect.closeTo(share, 2)));
  },
);

test('the surprisal is the model’s own, whatever top-p leaves', () => {
  expect(sampler(1, 0.01, () => 0.5)(prediction).surprisal).toBeCloseTo(Math.LN2, 6);
});

test.each([0.05, 0.6, 1, 5])(
  'at temperature %d a draw is that of a walk over the whole vocabulary',
  (temperature) => {
    const random = seededRandom('logits');
    const distribution = Float32Array.from({ length: 5000 }, () => -40 * random() ** 0.4);
    const highest = Math.max(...distribution);
    const top = [{ id: distribution.indexOf(highest), logp: highest }];
    const weights = distribution.map((logp) => Math.exp((logp - highest) / temperature));
    const total = weights.reduce((sum, weight) => sum + weight, 0);
    for (let draw = 0; draw < 200; draw++) {
      const share = random();
      let rest = share * total;
      expect(sampler(temperature, 1, () => share)({ top, entropy: 1, distribution }).id).toBe(
        weights.findIndex((weight) => (rest -= weight) < 0),
      );
    }
  },
);
