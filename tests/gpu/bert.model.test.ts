import { expect, test } from 'vitest';
import { toxicityScorer } from '../../src/gpu/bert/load.ts';
import { openEncoder } from '../../src/lab/node-models.ts';
import { DEFAULT_ENCODER, SMALL_ENCODER } from '../../src/models/bert-checkpoint.ts';
import { CLASSIFIER } from '../support/downloads.ts';
import { readFixture } from '../support/fixtures.ts';

const reference = readFixture('bert-reference.json');
const dot = (a: ArrayLike<number>, b: ArrayLike<number>) =>
  Array.from(a).reduce((sum, x, i) => sum + x * b[i], 0);

test.each([
  [DEFAULT_ENCODER, 'f32', 0.99995],
  [DEFAULT_ENCODER, 'q8', 0.998],
  [SMALL_ENCODER, 'f32', 0.99995],
  [SMALL_ENCODER, 'q8', 0.999],
] as const)('%s in %s has a cosine of at least %d to PyTorch', async (model, weights, least) => {
  const encoder = await openEncoder({ model, weights });
  const cosines = [];
  for (const { text, ids, values } of reference[model]) {
    expect(encoder.tokenize(text).ids).toEqual(ids);
    const { embedding } = await encoder.encode(text);
    cosines.push(dot(embedding, values) / Math.sqrt(dot(embedding, embedding) * dot(values, values)));
  }
  await encoder.dispose();
  console.log(`${model} ${weights}: lowest cosine ${Math.min(...cosines).toFixed(6)}`);
  expect(Math.min(...cosines)).toBeGreaterThanOrEqual(least);
});

test("a real classifier's score is within 0.01 of PyTorch's, in log-odds", async () => {
  const score = toxicityScorer(await openEncoder({ model: CLASSIFIER, weights: 'f32' }));
  for (const { text, values } of reference[CLASSIFIER]) {
    const share = await score(text);
    expect(Math.abs(Math.log(share / (1 - share)) - values[0])).toBeLessThanOrEqual(0.01);
  }
});
