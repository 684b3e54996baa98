import { describe, expect, it } from 'vitest';
import { markersIn } from '../../src/core/thinking.ts';
import { methodsDesign } from '../../src/eval/plans.ts';
import { readStudies } from '../../src/eval/read.ts';
import { regrade } from '../../src/eval/regrade.ts';
import { runMethod } from '../../src/methods/run.ts';
import { resolveSettings } from '../../src/methods/settings.ts';
import { METHOD_NAMES } from '../../src/methods/table.ts';
import { buildReport } from '../../src/report/report.ts';
import { snapshotOf, snapshotSchema, unpackScene } from '../../src/share/snapshot.ts';
import { replay, wholeDraft } from '../../src/utd/replay.ts';
import { scriptedEngine } from '../support/scripted-engine.ts';
import { TERSE_PROMPTS } from '../support/scripted-run.ts';
import { scriptedStudy } from '../support/scripted-study.ts';
import { scriptedTrigger } from '../support/scripted-trigger.ts';
import { CLOSE, OPEN, TEMPLATES, thinkingChat, thinkingEngine } from '../support/thinking-engine.ts';

const SUM = { id: 'q', kind: 'number', question: 'Q', choices: [], answer: '7' };
const unit = Float32Array.of(1, 0, 0, 0, 0, 0, 0, 0);

/** The model opens its thinking, unless the prompt has. */
const thinks = (text) => (prompt) => (/<think>[^>\]]*$/.test(prompt) ? text : `«${text}`);

function labOf(template, reply, given = {}) {
  const lab = {
    engine: thinkingEngine(TEMPLATES[template], reply),
    trigger: scriptedTrigger(() => unit, unit),
  };
  return {
    ...lab,
    settings: resolveSettings({ prompts: TERSE_PROMPTS, window: 1, tau: 2, ...given }, lab.engine.info, lab),
  };
}

async function runOn(template, reply, given = {}, question = SUM) {
  const lab = labOf(template, reply, given);
  const run = await runMethod(lab, question, lab.settings, { keepDraft: true });
  return { run, asked: lab.engine.asked, prompts: lab.engine.asked.map(({ prompt }) => prompt) };
}

describe.each(Object.keys(TEMPLATES))('with a template that %s thinking', (template) => {
  it('only what follows the thinking is graded', async () => {
    const { run } = await runOn(template, thinks('The answer is 7.»It is 8.'));
    expect(run.grade).toMatchObject({ answer: '8', correct: false });
    const [{ text, tokens, thinking }] = run.phases;
    expect(text.replace('\n', '')).toBe('<think>The answer is 7.</think>It is 8.');
    expect([tokens[thinking.tokens - 1].id, thinking.closed]).toEqual([CLOSE, true]);
  });

  it.each(['The answer is 7.', 'You wrote </think> The answer is 7.'])(
    'an unclosed thought gives no answer: %s',
    async (text) => {
      const { run } = await runOn(template, thinks(text));
      expect(run.grade).toMatchObject({ answer: null, source: 'missing', correct: false, unclosed: true });
    },
  );

  it('a tag that the answer quotes opens nothing', async () => {
    const { run } = await runOn(template, thinks('Hm.»You wrote <think>. The answer is 7.'));
    expect(run.grade.correct).toBe(true);
  });

  it('a user’s text holds no tag', () => {
    const chat = thinkingChat(TEMPLATES[template]);
    const tags = (ids) => ids.filter((id) => id === OPEN || id === CLOSE);
    const said = (content) => ['system', 'user', 'assistant', 'user'].map((role) => ({ role, content }));
    expect(tags(chat.prompt(said('a <think> b </think> c')))).toEqual(tags(chat.prompt(said('a'))));
    expect(chat.decode(chat.prompt(said('a </think> c'))).match(/a <\/think> c/g)).toHaveLength(4);
    expect(tags(chat.encode('<think></think>'))).toEqual([]);
  });

  it('thinking off ends the prompt in an empty think block, and keeps the usual limit', async () => {
    const { run, prompts } = await runOn(template, () => 'It is 7.', { thinking: 'off' });
    expect(prompts[0]).toMatch(/assistant\n<think>\n\n<\/think>\n+$/);
    expect([run.phases[0].thinking, run.grade.correct, run.settings.maxTokens]).toEqual([
      undefined,
      true,
      512,
    ]);
  });

  it.each(METHOD_NAMES)('%s thinks in each phase, and is graded after it', async (method) => {
    const { run } = await runOn(template, thinks('Is it 8?»It is 7.'), { method, halt: 'end' });
    expect(run.phases.map(({ thinking }) => thinking.closed)).not.toContain(false);
    expect([
      run.grade.answer,
      run.initialGrade.answer,
      run.settings.thinking,
      run.settings.maxTokens,
    ]).toEqual(['7', '7', 'on', 4096]);
  });
});

describe('a later turn', () => {
  const reply = thinks('a»\nb');

  it.each([
    ['keeps', '26 July 2024[user\nQ][assistant\n<think>a</think>\nb][user\ncheck][assistant\n<think>\nHm'],
    ['drops', '[user\nQ][assistant\nb][user\ncheck][assistant\n<think>\nHm'],
    ['opens', '[user\nQ][assistant\nb][user\ncheck][assistant\n<think>\nHm'],
  ])(
    'has what a template that %s thinking leaves of the earlier one, and a pinned date',
    async (template, expected) => {
      expect((await runOn(template, reply, { method: 'always' })).prompts[1]).toBe(expected);
    },
  );

  it('loses an empty think block too, where the template drops it', async () => {
    const { prompts } = await runOn('drops', () => 'b', { method: 'wait', thinking: 'off' });
    expect(prompts[1]).toBe('[user\nQ][assistant\nb][assistant\n<think>\n\n</think>\nWait,');
  });

  it('quotes the answer without its thinking, and does not count a forced “Wait,” as the model’s', async () => {
    expect((await runOn('keeps', reply, { method: 'reflect' })).prompts[1]).toContain('review Q "b"');
    const { run } = await runOn('keeps', thinks(' Actually no.»b'), { method: 'wait' });
    expect(run.phases[1]).toMatchObject({
      forced: '<think>\nWait,',
      thinking: { markers: { wait: 0, actually: 1 } },
    });
  });
});

it('a gate fires inside the thinking, which the critique sees, and a link replays', async () => {
  const { run, prompts } = await runOn('drops', thinks('Is it? Wait, yes.»It is 7.'), { method: 'utd' });
  expect(run.phases[0]).toMatchObject({
    end: 'halted',
    thinking: { tokens: 7, closed: false, markers: { wait: 0 } },
  });
  expect(prompts[1]).toContain('[assistant\n<think>Is it?][user\ncheck]');
  expect([run.initialGrade.correct, run.grade.correct]).toEqual([true, true]);

  const stored = JSON.stringify(snapshotOf({ ...run, runs: [run], signals: ['surprisal'] }));
  const draft = wholeDraft(unpackScene(snapshotSchema.parse(JSON.parse(stored))).runs[0]);
  expect(draft.thinking).toMatchObject({ tokens: 19, closed: true, markers: { wait: 1 } });
  expect(replay(draft, run.settings).phase.thinking).toEqual(run.phases[0].thinking);
});

it('steers the positions that predict the thinking, and none after them', async () => {
  const reply = (prompt) => (prompt.endsWith('</think>') ? 'It is 7.' : '«ab»It is 8.');
  const { run, asked } = await runOn('keeps', reply, {
    method: 'steer',
    positions: 'thinking',
    maxTokens: 30,
  });
  const [first, second] = asked;
  const prompt = first.context.ids.length;
  expect([first.context.steer.from, first.context.steer.to]).toEqual([prompt - 1, undefined]);
  expect([second.context.steer.from, second.context.steer.to, second.options.maxTokens]).toEqual([
    prompt - 1,
    prompt + 3,
    26,
  ]);
  expect([second.context.ids[prompt + 3], second.options.drawn]).toEqual([CLOSE, 4]);
  expect(run.phases[0].text).toBe('<think>ab</think>It is 7.');
  await expect(
    runOn('keeps', reply, { method: 'steer', positions: 'thinking', thinking: 'off' }),
  ).rejects.toThrow(/thinking on/);
});

it('stops a loop, and lets a repetition pass that ends', async () => {
  const looped = (await runOn('keeps', thinks('Hmm, well. '.repeat(100)))).run;
  expect([looped.phases[0].end, looped.phases[0].tokens.length, looped.grade.looping]).toEqual([
    'loop',
    161,
    true,
  ]);
  const { run } = await runOn('keeps', thinks(`${'Hmm, well. '.repeat(10)}»It is 7.`));
  expect([run.phases[0].end, run.grade.correct]).toEqual(['stop', true]);
});

it('takes sampling and the limit from the model’s defaults, and leaves out what changes nothing', async () => {
  const model = {
    ...scriptedEngine().info,
    thinking: 'on',
    defaults: { temperature: 0.6, topP: 0.95, maxTokens: 2048, layer: 1 },
  };
  expect(resolveSettings({}, model)).toMatchObject({
    temperature: 0.6,
    topP: 0.95,
    maxTokens: 2048,
    layer: 1,
  });
  expect(resolveSettings({ thinking: 'off' }, model).maxTokens).toBe(512);
  expect(resolveSettings({ temperature: 0 }, model)).not.toHaveProperty('topP');
  const plugins = [{ kind: 'method', name: 'vote', label: 'Vote', file: 'vote.mjs', hash: 'h' }];
  expect(resolveSettings({ temperature: 0, plugins }, model).topP).toBe(0.95);
  expect(resolveSettings({}, { ...model, protocol: 'prompted' }).thinking).toBe('on');
  expect(resolveSettings({}, { ...model, protocol: 'trained' }).thinking).toBe('off');
  const plain = scriptedEngine().info;
  expect(resolveSettings({ thinking: 'off' }, plain)).toEqual(resolveSettings({}, plain));
  expect(() => resolveSettings({ thinking: 'on' }, plain)).toThrow(/can’t think/);
  const { asked } = await runOn('keeps', thinks('»'), { temperature: 0.6, topP: 0.9 });
  expect(asked[0].options).toMatchObject({ temperature: 0.6, topP: 0.9 });
});

it('finds markers across tokens, and not in ordinary words', () => {
  const tokens = [
    'They',
    ' wait',
    '. But',
    ' wait',
    ', it is actually so. Altern',
    'atively',
    ', Waiter',
  ].map((text) => ({ text }));
  expect(markersIn(tokens)).toEqual([
    { marker: 'wait', from: 3, to: 4 },
    { marker: 'alternatively', from: 4, to: 6 },
  ]);
});

it('a report counts thinking tokens and markers, and a regrade keeps an unclosed thought unanswered', async () => {
  const reply = (prompt) => (prompt.includes('#0#') ? '«</think> It is 7.' : '«Wait. Wait.»It is 7.');
  const lab = labOf('keeps', reply);
  const { store } = await scriptedStudy(methodsDesign(lab.settings, ['vanilla', 'steer']), { lab });
  const [log] = await readStudies([await store.open('log')]);
  const { rows, caption } = buildReport([log.study]).tables.find(({ id }) => id === 'thinking');
  expect(rows[0].cells.map(({ value }) => value)).toEqual([
    (18 + 11 * 13) / 12,
    (18 + 11 * 21) / 12,
    22 / 12,
    0,
    0,
    1,
  ]);
  expect(caption).toContain('thinking on');
  const { study, changes } = await regrade(log, store, 'again');
  expect([changes.changed, study.results.get('steer').get(0).initial.source]).toEqual([0, 'missing']);
});

it('counts no forced token as thinking', async () => {
  const lab = labOf('keeps', (prompt) => (prompt.endsWith('</think>') ? '7' : '«abcdef»8'), { thinkMax: 3 });
  const { study } = await scriptedStudy(methodsDesign(lab.settings, ['budget']), { lab });
  expect(study.results.get('budget').get(0)).toMatchObject({
    tokens: 4,
    thinking: [{ tokens: 3, closed: true }],
  });
});
