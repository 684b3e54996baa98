import { readdirSync, readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { openEngine } from '../../src/lab/node-models.ts';
import { typedQuestion } from '../../src/lab/node-questions.ts';
import { runMethod } from '../../src/methods/run.ts';
import { resolveSettings } from '../../src/methods/settings.ts';
import { packageRoot } from '../../src/io/node-paths.ts';
import { questionHash } from '../../src/steering/trigger/card.ts';

const adapter = path.join(packageRoot(), 'public/models/adapters/smollm2-135m-reflexion');

test('the starter adapter is under 5 MB, and was not trained on the questions of its check', () => {
  const sizes = readdirSync(adapter).map((file) => statSync(path.join(adapter, file)).size);
  expect(sizes.reduce((a, b) => a + b)).toBeLessThan(5e6);
  const { trainedOn } = JSON.parse(readFileSync(path.join(adapter, 'thinktwice.json'), 'utf8'));
  const unseen = readFileSync(path.join(packageRoot(), 'trainer/starter/unseen.jsonl'), 'utf8')
    .trim()
    .split('\n');
  expect(unseen.filter((line) => trainedOn.includes(questionHash(JSON.parse(line))))).toEqual([]);
  expect([unseen.length, trainedOn.length]).toEqual([25, 161]);
});

test('halted by UTD, it carries on in its trained form', async () => {
  const engine = await openEngine({ adapter, weights: 'q8', backend: 'cpu' });
  const settings = resolveSettings({ method: 'utd', tau: 0, window: 5, maxTokens: 64 }, engine.info);
  const { phases } = await runMethod({ engine }, typedQuestion('What is the capital of Spain?'), settings);
  await engine.dispose();
  expect(settings.protocol).toBe('trained');
  expect(phases.map(({ kind, end }) => `${kind} ${end}`)).toEqual([
    'thought halted',
    'critique stop',
    'answer stop',
  ]);
  expect(phases[2].text).toContain('Madrid');
});
