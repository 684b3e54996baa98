import { describe, expect, test } from 'vitest';
import { tokenCost } from '../../src/core/run.ts';
import { methodsDesign, thinkingDesign } from '../../src/eval/plans.ts';
import { readRun, readStudies } from '../../src/eval/read.ts';
import { describeEnding } from '../../src/methods/ending-words.ts';
import { resolveSettings } from '../../src/methods/settings.ts';
import { buildReport } from '../../src/report/report.ts';
import { snapshotOf, unpackScene } from '../../src/share/snapshot.ts';
import { scriptedRun, TERSE_PROMPTS } from '../support/scripted-run.ts';
import { scriptedStudy } from '../support/scripted-study.ts';
import { TEMPLATES, thinkingEngine } from '../support/thinking-engine.ts';

const PICK = { id: 'p', kind: 'choice', question: 'Q', choices: ['x', 'y'], answer: 1 };
/** Two paragraphs of 18 tokens, and a short one. */
const THOUGHT = `${'a'.repeat(15)}.\n\n${'b'.repeat(15)}.\n\nso\n`;

/** Its belief in B is 0.5, then 0.8 after the first paragraph and 0.99 after the second. It answers B once it has read a "b". */
function thinker(template = TEMPLATES.keeps) {
  const engine = thinkingEngine(template, (prompt) => {
    const reply = prompt.split('[assistant\n').at(-1);
    if (reply.endsWith('</think>')) return reply.includes('b') ? '(B)' : '(A)';
    return reply.endsWith('Wait') ? ', ok\n»(B)' : `${reply ? '' : '«'}${THOUGHT}»(B)`;
  });
  const read = [];
  async function score({ ids }, letters) {
    const text = engine.chat.decode(ids).split('assistant').at(-1);
    read.push(text);
    const p = text.includes('b.') ? 0.99 : text.includes('a.') ? 0.8 : 0.5;
    return letters.map((_, at) => [Math.log(at === 1 ? p : 1 - p)]);
  }
  return { ...engine, score, read, calls: [] };
}
const think = async (settings, engine = thinker()) =>
  (await scriptedRun(settings, { question: PICK, lab: { engine } })).run;

describe('budget', () => {
  test('closes the thinking at its limit, and is not charged what it forces', async () => {
    const run = await think({ method: 'budget', thinkMax: 4 });
    expect(run.phases).toMatchObject([
      { text: '<think>aaa\n</think>(A)', thinking: { tokens: 6, closed: true } },
    ]);
    expect([tokenCost(run), run.grade.correct, run.initialGrade.correct]).toEqual([4 + 3, false, true]);
    expect(describeEnding(run)).toBe('The thinking was closed for the model after 4 tokens.');
    const [linked] = unpackScene(snapshotOf({ ...run, runs: [run], signals: ['surprisal'] })).runs;
    expect(tokenCost(linked)).toBe(7);
  });

  test.each([
    [TEMPLATES.keeps, '<think>\n</think>(A)'],
    [TEMPLATES.opens, '<think>\n</think>(A)'],
  ])('leaves the thinking empty at 0', async (template, text) => {
    expect((await think({ method: 'budget', thinkMax: 0 }, thinker(template))).phases[0].text).toBe(text);
  });

  test('is the vanilla answer where the model stops sooner', async () => {
    const run = await think({ method: 'budget', thinkMax: 40 });
    expect(run.phases[0].text).toBe(run.initialText);
  });

  test('replaces the first attempts to close by a “Wait” that is not the model’s own', async () => {
    const run = await think({ method: 'budget', waits: 2 });
    expect(run.phases[0]).toMatchObject({
      text: `<think>${THOUGHT}Wait, ok\nWait, ok\n</think>(B)`,
      thinking: { markers: { wait: 0 } },
    });
    expect(tokenCost(run)).toBe(40 + 5 + 5 + 4);
    expect(describeEnding(run)).toMatch(/^“Wait” was forced 2 times. The model closed/);
  });

  test('holds its limit against the waits', async () => {
    const { phases } = await think({ method: 'budget', waits: 9, thinkMax: 46 });
    expect(phases[0].text).toMatch(/so\nWait,[^W]*\n<\/think>\(B\)$/);
  });
});

describe('early-exit', () => {
  test.each([
    [0.4, 0, 1, false],
    [0.7, 19, 2, false],
    [0.95, 37, 3, true],
  ])(
    'at %d closes after %d tokens, and is charged its read-outs',
    async (confidence, at, readOuts, correct) => {
      const engine = thinker();
      const run = await think({ method: 'early-exit', confidence }, engine);
      expect(run.phases[0].tokens.findIndex(({ forced }) => forced)).toBe(at);
      const each = engine.chat.encode(TERSE_PROMPTS.letterReadOut).length + 1;
      expect([run.signalTokens, tokenCost(run), run.grade.correct]).toEqual([
        readOuts * each,
        at + 3 + readOuts * each,
        correct,
      ]);
    },
  );

  test('lets a model that is never sure enough finish', async () => {
    const run = await think({ method: 'early-exit', confidence: 0.999 });
    expect(run.phases[0].text).toBe(run.initialText);
  });
});

test.each(['budget', 'early-exit'])('%s is refused without thinking', async (method) => {
  await expect(think({ method, thinking: 'off' })).rejects.toThrow(
    'needs a model that can think, with its thinking on',
  );
});

describe('a sweep of the thinking', () => {
  const dataset = { name: 'picks', questions: [PICK, { ...PICK, id: 'q', question: 'R' }] };
  async function sweep(grid, options = {}) {
    const engine = thinker();
    const settings = resolveSettings({ prompts: TERSE_PROMPTS, temperature: 0.6 }, engine.info);
    const design = thinkingDesign(settings, { thinkMaxes: [], confidences: [], ...grid });
    const made = await scriptedStudy(design, { lab: { engine }, options }, { dataset });
    const asked = engine.asked
      .filter(({ prompt }) => prompt.includes('Q'))
      .map(({ prompt }) => prompt.split('[assistant\n')[1]);
    return { ...made, asked, read: engine.read, source: await made.store.open('log') };
  }

  test('thinks once, writes each final answer once, and gives what the methods give alone', async () => {
    const { asked, source } = await sweep({ thinkMaxes: [4, 19, 99], confidences: [0.6, 0.7, 0.999] });
    expect(asked).toEqual(['', '<think>aaa\n</think>', `<think>${THOUGHT.slice(0, 18)}</think>`]);
    const [opened] = await readStudies([source]);
    for (const { name, ...arm } of opened.study.header.arms) {
      const [logged, alone] = [
        await readRun(opened, opened.study.results.get(name).get(0)),
        await think(arm),
      ];
      expect([logged.phases[0].text, opened.study.results.get(name).get(0).tokens]).toEqual([
        alone.phases[0].text,
        tokenCost(alone),
      ]);
    }
  });

  test('the thinking after the answer is settled is told apart from all tokens', async () => {
    const engine = thinker();
    const settings = resolveSettings({ prompts: TERSE_PROMPTS, belief: true }, engine.info);
    const { study } = await scriptedStudy(
      methodsDesign(settings, ['vanilla']),
      { lab: { engine } },
      { dataset },
    );
    const { rows } = buildReport([study]).tables.find(({ id }) => id === 'belief');
    // B leads from token 19, after the tag and the first paragraph. The thinking has 41 tokens, and the answer 3.
    expect(rows[0].cells.slice(0, 2).map(({ value }) => value)).toEqual([1 - 19 / 44, 1 - 19 / 41]);
  });

  test('its report says of each limit whether it saves enough', async () => {
    const { study } = await sweep({ thinkMaxes: [4], confidences: [0.6] });
    const { rows } = buildReport([study]).tables.find(({ id }) => id === 'saving');
    expect([...new Set(rows.map(({ labels }) => labels[0]))]).toEqual(['1. budget 4', '2. early-exit 0.6']);
  });

  test('tries further values on another log’s thinking and belief', async () => {
    const first = await sweep({ confidences: [0.999] });
    const { asked, read, study } = await sweep(
      { thinkMaxes: [4], confidences: [0.95, 0.999] },
      { reuse: [first.source] },
    );
    expect([asked.length, read]).toEqual([2, []]);
    const choice = buildReport([study]).tables.find(({ id }) => id === 'choice');
    expect(choice.rows.map(({ labels }) => labels[0])).toEqual(['early-exit 0.95', 'early-exit 0.95']);
  });
});
