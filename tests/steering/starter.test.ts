import path from 'node:path';
import { expect, test } from 'vitest';
import { fileSource } from '../../src/io/disk-store.ts';
import { DEFAULT_MODEL } from '../../src/models/catalog.ts';
import { hubEncoderOf } from '../../src/steering/trigger/card.ts';
import { openTriggerFile } from '../../src/steering/trigger/file.ts';
import { starterTriggerPath } from '../../src/steering/trigger/trigger.ts';

test('the default model ships a small trigger, made from at least 200 questions', async () => {
  const source = await fileSource(
    path.join(import.meta.dirname, '../../public', starterTriggerPath(DEFAULT_MODEL)!),
  );
  const file = await openTriggerFile(source);
  expect(file.card.model.name).toBe(DEFAULT_MODEL);
  expect(Object.values(file.card.transitions).reduce((sum, count) => sum + count)).toBeGreaterThanOrEqual(
    200,
  );
  expect(hubEncoderOf(file)).toBeDefined();
  expect(file.basis!.rows).toBeLessThanOrEqual(64);
  expect(source.size).toBeLessThan(5e6);
});
