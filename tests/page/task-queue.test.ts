import { expect, test } from 'vitest';
import { UserError } from '../../src/core/errors.ts';
import { createTask, queueOn } from '../../src/state/task.ts';

test('queued work neither cancels the work before it nor hides its failure', async () => {
  const task = createTask();
  const start = queueOn(task);
  const ended: string[] = [];
  await Promise.all([
    start(async ({ signal }) => {
      await new Promise((resolve) => setTimeout(resolve));
      signal.throwIfAborted();
      ended.push('first');
      throw new UserError('bad-input', 'Damaged.');
    }),
    start(async () => void ended.push('second')),
  ]);
  expect(ended).toEqual(['first', 'second']);
  expect(task.useState.getState()).toMatchObject({ running: false, failure: { message: 'Damaged.' } });
  await start(async () => {});
  expect(task.useState.getState().failure).toBeUndefined();
});
