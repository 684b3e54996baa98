import { expect, test } from 'vitest';
import { openEngine } from '../../src/lab/node-models.ts';
import { readFixture } from '../support/fixtures.ts';
import { answerDistributions, greedyError, meanKl, poolingError, type Reference } from './reference.ts';

const model = 'HuggingFaceTB/SmolLM2-135M-Instruct';
const reference: Reference = readFixture('smollm2-135m-reference.json');

test('SmolLM2-135M equals PyTorch in f32, and stays near it in q8', async () => {
  const f32 = await openEngine({ model, weights: 'f32', backend: 'cpu' });
  for (const { messages, ids } of reference.chats) expect(f32.chat.prompt(messages)).toEqual(ids);
  const error = await greedyError(f32, reference);
  expect(error).toBeLessThanOrEqual(1e-4);
  expect(await poolingError(f32, reference)).toBeLessThanOrEqual(1e-3);
  const exact = await answerDistributions(f32, reference);
  await f32.dispose();

  console.log(`native: f32 within ${error.toExponential(1)} nats`);
  for (const backend of ['cpu', 'wasm'] as const) {
    const q8 = await openEngine({ model, weights: 'q8', backend });
    const kl = meanKl(exact, await answerDistributions(q8, reference));
    await q8.dispose();
    console.log(`${backend}: q8 mean KL ${kl.toFixed(4)} over ${exact.length} tokens`);
    expect(kl).toBeLessThanOrEqual(backend === 'cpu' ? 0.005 : 0.002);
  }
});
