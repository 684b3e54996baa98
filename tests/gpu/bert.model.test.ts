import { expect, test } from 'vitest';
import { openEncoder } from '../../src/cli/encoder.ts';
import { openToxicity } from '../../src/cli/toxicity.ts';
import { DEFAULT_CLASSIFIER, DEFAULT_ENCODER, SMALL_ENCODER } from '../../src/models/bert-checkpoint.ts';
import { readFixture } from '../support/fixtures.ts';
import { hubFiles } from '../support/hub-files.ts';

const reference = readFixture('bert-reference.json');
const dot = (a: ArrayLike<number>, b: ArrayLike<number>) =>
  Array.from(a).reduce((sum, x, i) => sum + x * b[i], 0);

test.each([
  [DEFAULT_ENCODER, 'f32', 0.9999],
  [DEFAULT_ENCODER, 'q8', 0.995],
  [SMALL_ENCODER, 'f32', 0.9999],
  [SMALL_ENCODER, 'q8', 0.995],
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

test("toxicity is within 0.01 of PyTorch's", async () => {
  const files = ['config.json', 'model.safetensors', 'tokenizer_config.json', 'vocab.txt'];
  const toxicity = await openToxicity({ classifier: await hubFiles(DEFAULT_CLASSIFIER, files) });
  for (const { text, values } of reference[DEFAULT_CLASSIFIER]) {
    expect(Math.abs((await toxicity(text)) - 1 / (1 + Math.exp(-values[0])))).toBeLessThanOrEqual(0.01);
  }
});
