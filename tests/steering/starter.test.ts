import path from 'node:path';
import { expect, test } from 'vitest';
import { EVAL_LOG } from '../../src/eval/format.ts';
import { fileSource } from '../../src/io/disk-store.ts';
import { optionsToResume } from '../../src/lab/node-logs.ts';
import { hubEncoderOf } from '../../src/steering/trigger/card.ts';
import { openTriggerFile } from '../../src/steering/trigger/file.ts';
import { STARTERS, starterTriggerPath } from '../../src/steering/trigger/starters.ts';

test.each(STARTERS)('$model ships a small trigger, made from at least 200 questions', async ({ model }) => {
  const source = await fileSource(path.join(import.meta.dirname, '../../public', starterTriggerPath(model)!));
  const file = await openTriggerFile(source);
  expect(file.card.model.name).toBe(model);
  expect(Object.values(file.card.transitions).reduce((sum, count) => sum + count)).toBeGreaterThanOrEqual(
    200,
  );
  expect(hubEncoderOf(file)).toBeDefined();
  expect(file.basis!.rows).toBeLessThanOrEqual(64);
  expect(source.size).toBeLessThan(5e6);
});

test('a log that was begun without a starter goes on without one', async () => {
  const triggerOf = async (name, given = {}) =>
    (await optionsToResume(`public/models/logs/${name}.jsonl`, EVAL_LOG, given, {})).trigger;
  expect(await triggerOf('smollm3-gates')).toBe('none');
  expect(await triggerOf('smollm3-gates', { trigger: 'mine.safetensors' })).toBe('mine.safetensors');
  expect(await triggerOf('three-questions')).toBeUndefined();
});
