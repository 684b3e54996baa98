/** A job whose longest conversation the backend could never hold is refused before it starts. */
import { expect, test } from 'vitest';
import { UserError } from '../../src/core/errors.ts';
import { methodsDesign, thresholdsDesign } from '../../src/eval/plans.ts';
import { memoryStore } from '../../src/io/memory-store.ts';
import { runMethod } from '../../src/methods/run.ts';
import { makePairs } from '../../src/steering/pairs/make.ts';
import { calibrate } from '../../src/utd/calibration.ts';
import { numberedQuestions, scriptedLab, scriptedStudy } from '../support/scripted-study.ts';

function labWithRoom(room: number, settings = {}, info = {}) {
  const lab = scriptedLab({ info }, { maxTokens: 1000, ...settings });
  lab.engine.checkRoom = (tokens, what) => {
    if (tokens > room) throw new UserError('out-of-memory', `${what} needs ${tokens}.`);
  };
  return lab;
}

const [short] = numberedQuestions(1);
const long = { ...short, id: 'long', question: short.question + ' so'.repeat(300) };
const dataset = { name: 'sums', questions: [short, long, { ...short, id: 'last' }] };

test.each([
  ['vanilla', {}, 1],
  ['cot', { shots: [{ question: 'Sum #1#?', answer: 'It is 7. '.repeat(20) }] }, 1],
  ['steer', {}, 1],
  ['steer', { source: 'pair' }, 2],
  ['wait', {}, 2],
  ['reflect', {}, 2],
  ['always', {}, 3],
  ['utd', {}, 3],
])('%s with %o needs its prompt and %i replies', async (method, settings, phases) => {
  const roomy = labWithRoom(Infinity, { method, ...settings });
  const needed = (await runMethod(roomy, short, roomy.settings)).promptIds.length + 1000 * phases;
  const [enough, tight] = [needed, needed - 1].map((room) => labWithRoom(room, { method, ...settings }));
  expect((await runMethod(enough, short, enough.settings)).error).toBeUndefined();
  await expect(runMethod(tight, short, tight.settings)).rejects.toThrow(`of up to 1,000 needs ${needed}.`);
  expect(tight.engine.calls).toEqual([]);
});

test.each([
  [
    'an evaluation',
    2500,
    (lab, store) =>
      scriptedStudy(methodsDesign(lab.settings, ['vanilla', 'wait']), { lab, store }, { dataset }),
  ],
  [
    'a sweep',
    3500,
    (lab, store) =>
      scriptedStudy(thresholdsDesign(lab.settings, { windows: [1], taus: [1] }), { lab, store }, { dataset }),
  ],
  ['pairs', 2500, (lab, store) => makePairs(lab, store, 'pairs', { dataset, settings: lab.settings })],
  ['a calibration', 1500, (lab) => calibrate(lab, lab.settings, { dataset })],
])('%s is refused for its longest prompt, before it generates or writes', async (_, room, start) => {
  const [lab, store] = [labWithRoom(room), memoryStore()];
  await expect(start(lab, store)).rejects.toThrow(/^A prompt of [\d,]{3,} tokens with/);
  expect([lab.engine.calls, await store.list('')]).toEqual([[], []]);
  await start(labWithRoom(room + 1000), store);
});

test('a limit beyond the model’s context counts only up to it, and a prompt beyond it fails alone', async () => {
  const roomy = labWithRoom(800, {}, { contextLength: 800 });
  expect((await runMethod(roomy, short, roomy.settings)).error).toBeUndefined();
  const tight = labWithRoom(700, { maxTokens: 20 }, { contextLength: 800 });
  expect((await runMethod(tight, long, tight.settings)).error.code).toBe('context-full');
});
