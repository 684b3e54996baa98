import { expect, test } from 'vitest';
import { trainingWarnings } from '../../src/methods/lab.ts';
import { questionHash } from '../../src/steering/trigger/card.ts';
import { BUILT_IN_QUESTIONS } from '../../src/tasks/built-in.ts';
import { fixtureRepository } from '../support/fixtures.ts';
import { engineOf } from '../support/tiny-engine.ts';

test('a question that the model was tuned on gets a warning', async () => {
  const [seen, ...unseen] = BUILT_IN_QUESTIONS.slice(0, 3);
  const tuning = JSON.stringify({ version: 1, protocol: 'trained', trainedOn: [questionHash(seen)] });
  const engine = await engineOf(await fixtureRepository('tiny-llama', { 'thinktwice.json': tuning }));
  expect(trainingWarnings({ engine }, [], [seen, ...unseen])).toEqual([
    expect.stringContaining('1 of these 3'),
  ]);
  expect(trainingWarnings({ engine }, [], unseen)).toEqual([]);
});
