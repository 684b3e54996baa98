import { expect, it } from 'vitest';
import { tokenCost } from '../../src/core/run.ts';
import { gradedText } from '../../src/core/thinking.ts';
import { runMethod } from '../../src/methods/run.ts';
import { resolveSettings } from '../../src/methods/settings.ts';
import { steersAfter } from '../../src/steering/after-halt.ts';
import { fixtureRepository } from '../support/fixtures.ts';
import { FREE, scriptedRun } from '../support/scripted-run.ts';
import { TEMPLATES, thinkingEngine } from '../support/thinking-engine.ts';
import { engineOf } from '../support/tiny-engine.ts';

const vector = { name: 'v', hash: 'h', notes: [], directions: new Map([[2, new Float32Array(8).fill(1)]]) };
const SETTINGS = { method: 'utd-steer', positions: 'after-halt', window: 1, tau: 1 };
const question = { ...FREE, kind: 'number', answer: '42' };
const reply = (_, { steer }) => (steer ? '2.' : { text: 'It is 41.', surprisals: [0, 0, 0, 0, 0, 0, 3] });

it('steers from the last kept token, grades the two parts as one text, and charges each token once', async () => {
  const { run, calls } = await scriptedRun(SETTINGS, { question, lab: { vector }, reply });
  const { prompt, context } = calls('generate').at(-1);
  expect(prompt).toBe('<user>Q<end><assistant>It is 4');
  expect(context.steer.from).toBe(context.ids.length - 1);
  expect(run.phases.map(({ text }) => text)).toEqual(['It is 4', 'It is 42.']);
  expect([run.initialGrade.answer, run.grade.answer, tokenCost(run)]).toEqual(['41', '42', 9]);
  expect([7, 6].map((point) => steersAfter(run, point))).toEqual([true, false]);
});

it('refuses a draft that never halts, and steers the whole response where there is no draft', async () => {
  await expect(scriptedRun({ ...SETTINGS, halt: 'end' }, { lab: { vector } })).rejects.toThrow(
    'needs a draft that halts',
  );
  const { run, calls } = await scriptedRun({ ...SETTINGS, method: 'steer' }, { lab: { vector } });
  expect(calls('generate')[0].context.steer.from).toBe(run.promptIds.length - 1);
});

it.each([
  ['inside the thinking', '«Is it 41?»41', ' No.»42', '42', 5],
  ['after the thinking', '«7»So? 41', ' 42', 'So? 42', undefined],
])('grades nothing of the thinking when the halt is %s', async (_, draft, rest, graded, thought) => {
  const engine = thinkingEngine(TEMPLATES.drops, (__, { steer }) => (steer ? rest : draft));
  const { run } = await scriptedRun(SETTINGS, { question, lab: { engine, vector } });
  expect([gradedText(run.phases[1]), run.phases[1].thinking?.tokens, run.grade.correct]).toEqual([
    graded,
    thought,
    true,
  ]);
});

it('gives the vanilla answer at α = 0 wherever it halts, also inside a character and at the token limit', async () => {
  const engine = await engineOf(await fixtureRepository('tiny-llama'));
  const run = (given) =>
    runMethod({ engine }, FREE, resolveSettings({ maxTokens: 24, ...given }, engine.info));
  const [vanilla] = (await run({})).phases;
  expect(vanilla.tokens.some(({ text }) => text === '')).toBe(true);
  for (let window = 1; window <= vanilla.tokens.length; window++) {
    const { phases } = await run({ ...SETTINGS, alpha: 0, tau: 0, window });
    expect([phases[0].tokens.length, phases[1].text, phases[1].end]).toEqual([
      window,
      vanilla.text,
      vanilla.end,
    ]);
  }
  await engine.dispose();
});
