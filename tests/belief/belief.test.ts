import { describe, expect, test, vi } from 'vitest';
import { bandsOf } from '../../src/belief/bands.ts';
import { isCheckpoint, sentenceAround } from '../../src/belief/checkpoints.ts';
import { curveOf, doubtAbout, gainerOf, largestMove, summarizeBelief } from '../../src/belief/curve.ts';
import { answersIn, describeSettling } from '../../src/belief/words.ts';
import { mergedLog } from '../../src/eval/merge.ts';
import { methodsDesign } from '../../src/eval/plans.ts';
import { readStudies } from '../../src/eval/read.ts';
import { blobSource, chunksBlob } from '../../src/io/source.ts';
import { runMethod } from '../../src/methods/run.ts';
import { resolveSettings } from '../../src/methods/settings.ts';
import { beliefFigure } from '../../src/report/figures/belief.ts';
import { buildReport } from '../../src/report/report.ts';
import { decodeLink, encodeLink } from '../../src/share/link.ts';
import { snapshotOf, unpackScene } from '../../src/share/snapshot.ts';
import { wholeDraft } from '../../src/utd/replay.ts';
import { fixtureRepository } from '../support/fixtures.ts';
import { scriptedEngine } from '../support/scripted-engine.ts';
import { scriptedLab, scriptedStudy } from '../support/scripted-study.ts';
import { TEMPLATES, thinkingEngine } from '../support/thinking-engine.ts';
import { engineOf } from '../support/tiny-engine.ts';

const PLANETS = { id: 'p', kind: 'choice', question: 'Which?', choices: ['Mars', 'Venus'], answer: 0 };
const run = (lab, question, settings, options) =>
  runMethod(lab, question, resolveSettings({ belief: true, ...settings }, lab.engine.info, lab), options);
const rounded = (values) => values.map((value) => +value.toFixed(3));

describe('checkpoints', () => {
  const sentences = (pieces, thinking) => {
    const phase = { tokens: pieces.map((text) => ({ text })), thinking };
    const ends = [0];
    for (let at = 1; at < pieces.length; at++) if (isCheckpoint(phase, at, ends.at(-1))) ends.push(at);
    return ends.map((from, at) => pieces.slice(from, ends[at + 1]).join(''));
  };
  const words = (text) => text.match(/\n+| ?\w+| ?[^\w\s]/g);

  test.each([
    ['It is 3.5 m. So it fits! Yes', ['It is 3.5 m.', ' So it fits!', ' Yes']],
    ['Do this:\n1. Add it up\n2. Take e.g. half', ['Do this:\n', '1. Add it up\n', '2. Take e.g. half']],
    ['He said "it is so." Then he left', ['He said "it is so."', ' Then he left']],
    ['The sum is 15.\n\nDone', ['The sum is 15.', '\n\nDone']],
  ])('of %j', (text, expected) => expect(sentences(words(text))).toEqual(expected));

  test('in thinking they follow paragraphs that are long enough, and its end', () => {
    const long = 'One two three four. '.repeat(4).trim();
    const thought = words(`Hm.\n\n${long}\n\nSo.`);
    const pieces = [...thought, '</think>', ...words('It is so. Yes')];
    const thinking = { tokens: thought.length + 1, closed: true };
    expect(sentences(pieces, thinking)).toEqual([`Hm.\n\n${long}\n\n`, 'So.</think>', 'It is so.', ' Yes']);
    expect(sentenceAround({ tokens: pieces.map((text) => ({ text })), thinking }, 9)).toEqual({
      from: 8,
      to: 13,
    });
  });
});

/** Its first turn comes round to A, and its second to B. The letters hold half of the probability. */
const waverer = () =>
  scriptedEngine({
    reply: (prompt) => (prompt.endsWith('Wait,') ? ' no. It is (B).' : 'Hmm. It is (A). Sure.'),
    score(prompt, letter) {
      const a = prompt.includes('no.') ? 0.1 : prompt.includes('is (A)') ? 0.9 : 0.4;
      return Math.log((letter === 'A' ? a : 1 - a) / 2);
    },
  });

describe('with letters', async () => {
  const waited = await run({ engine: waverer() }, PLANETS, { method: 'wait' });
  const curve = curveOf(waited.phases);

  test('each phase has the softmax of the letters at its start, its sentences and its end', () => {
    expect(waited.phases.map(({ belief }) => belief.map(({ at, p }) => [at, ...rounded(p)]))).toEqual([
      [
        [0, 0.4, 0.6],
        [4, 0.4, 0.6],
        [15, 0.9, 0.1],
        [21, 0.9, 0.1],
      ],
      [
        [0, 0.9, 0.1],
        [4, 0.1, 0.9],
        [15, 0.1, 0.9],
      ],
    ]);
    expect(rounded(curve.points.map(({ mass }) => mass))).toEqual(Array(7).fill(0.5));
  });

  test('it settles where the last leader takes over, after leaving the right answer', () => {
    expect(summarizeBelief(curve)).toMatchObject({
      tokens: 36,
      settledAt: 25,
      settledAtStart: false,
      leftRight: true,
      endsRight: false,
    });
    expect(largestMove(curve).map(({ x }) => x)).toEqual([21, 25]);
    expect(gainerOf(largestMove(curve))).toBe(PLANETS.choices.indexOf('Venus'));
    expect(describeSettling(curve, PLANETS).join('')).toBe(
      'Settled at token 25 of 36, on “(B) Venus”. The 11 tokens after it (31%) did not change the lead. The right answer last led at token 21.',
    );
  });

  test('the right answer is the lowest band, and the bands fill the height', () => {
    const [right, other] = bandsOf(curve, answersIn({ ...PLANETS, answer: 1 }, curve.points));
    expect([right.label, right.isRight, rounded(right.outline[0]), rounded(other.outline[0])]).toEqual([
      '(B) Venus',
      true,
      [0, 0.6],
      [0, 1],
    ]);
  });

  test('a link and a figure carry it, and an option stays text', async () => {
    const link = {
      tab: 'cases',
      snapshot: snapshotOf({ ...waited, runs: [waited], signals: ['surprisal'] }),
    };
    const [opened] = unpackScene((await decodeLink(await encodeLink(link))).snapshot).runs;
    const question = { ...PLANETS, choices: ['<script>', 'Venus'] };
    const { svg, data } = beliefFigure(
      { ...opened, question },
      opened.phases.map((phase) => ({ title: phase.kind, phase })),
    );
    expect(data.filter(({ right }) => right).map(({ belief }) => belief)).toEqual([
      0.4, 0.4, 0.9, 0.9, 0.9, 0.1, 0.1,
    ]);
    expect(svg).toContain('Settled at token 25 of 36');
    expect(svg).not.toContain('<script>');
  });

  test('a curve means little where the model is small, the options hold little, or none leads', () => {
    const flat = (point) => ({ points: [point] });
    expect(doubtAbout(curve, waited)).toBeUndefined();
    expect(doubtAbout(curve, { ...waited, model: { parameters: 4e8 } })).toContain('at chance');
    expect(doubtAbout(flat({ p: [0.9, 0.1], mass: 0.03 }), waited)).toContain('only 3% of the probability');
    expect(doubtAbout(flat({ p: [0.55, 0.45], mass: 1 }), waited)).toContain('even split');
  });

  test('it streams, and a halted draft has its own end beside the whole draft’s checkpoints', async () => {
    const counts = new Set();
    const onUpdate = (outcome) => counts.add(wholeDraft(outcome).belief.length);
    const halted = await run(
      { engine: waverer() },
      PLANETS,
      { method: 'utd', window: 7, tau: 0 },
      { keepDraft: true, onUpdate },
    );
    expect(halted.phases[0].belief.map(({ at }) => at)).toEqual([0, 4, 7]);
    expect(wholeDraft(halted).belief.map(({ at }) => at)).toEqual([0, 4, 15, 21]);
    expect(counts).toEqual(new Set([0, 1, 2, 3, 4]));
  });
});

test('options in words go by their gain over an empty reply, so they start even', async () => {
  const engine = scriptedEngine({
    reply: () => 'Red.',
    score: (prompt, option) => (option === ' Mars' ? (prompt.includes('Red') ? -5 : -6) : -1),
  });
  const { phases } = await run({ engine }, PLANETS, { options: 'listed' });
  expect(phases[0].belief.map(({ p }) => rounded(p))).toEqual([
    [0.5, 0.5],
    [0.731, 0.269],
  ]);
  expect(summarizeBelief(curveOf(phases))).toMatchObject({ settledAt: 4, settledAtStart: undefined });
});

test('an open question gets a trial answer, with the geometric mean of its probabilities', async () => {
  const engine = scriptedEngine({
    reply: (prompt) =>
      !prompt.endsWith('is:')
        ? 'Add them. Done.'
        : prompt.includes('Add')
          ? { text: ' 7.0\nMore', surprisals: [1, 0, 0, 0, 0] }
          : ' 8',
  });
  const question = { id: 'n', kind: 'number', question: '3 + 4?', choices: [], answer: '7' };
  const generate = vi.spyOn(engine, 'generate');
  const { belief } = (await run({ engine }, question)).phases[0];
  expect(generate.mock.calls.filter(([, { isReadOut }]) => isReadOut)).toHaveLength(belief.length);
  expect(belief.map(({ at, trial, correct }) => [at, trial, correct])).toEqual([
    [0, '8', false],
    [9, '7.0', true],
    [15, '7.0', true],
  ]);
  expect(belief[1].confidence).toBeCloseTo(Math.exp(-1 / 5));
  await expect(run({ engine, runCode() {} }, { ...question, kind: 'code' })).rejects.toThrow(
    'a code question has none',
  );
});

test('a read-out closes the thinking only while that is open', async () => {
  const engine = thinkingEngine(TEMPLATES.keeps, (prompt) =>
    prompt.endsWith('is:') ? ' x' : '«I think it over at some length.\n\nOk»Yes',
  );
  await run({ engine }, { ...PLANETS, kind: 'free', choices: [], answer: null });
  const stopped = engine.asked
    .slice()
    .map(({ prompt }) => /assistant\n(.*)\nSo the answer is:$/s.exec(prompt)?.[1]);
  const thought = '<think>I think it over at some length.\n\n';
  expect(stopped.filter((text) => text !== undefined)).toEqual([
    '',
    `${thought}</think>`,
    `${thought}Ok</think>`,
    `${thought}Ok</think>Yes`,
  ]);
});

test.each(['cpu', 'wasm'])(
  'on %s it changes no token, leaves out the steering, and equals a fresh score',
  async (backend) => {
    const open = async () => ({ engine: await engineOf(await fixtureRepository('tiny-llama'), { backend }) });
    const [lab, fresh] = [await open(), await open()];
    const settings = { method: 'steer', alpha: 3, maxTokens: 60, options: 'shown', temperature: 1 };
    const [read, plain] = [
      await run(lab, PLANETS, settings),
      await run(fresh, PLANETS, { ...settings, belief: false }),
    ];
    const [{ belief, ...phase }] = read.phases;
    expect(phase).toEqual(plain.phases[0]);
    expect(belief.length).toBeGreaterThan(1);
    const { engine } = await open();
    for (const { at, p } of belief) {
      const ids = [
        ...read.promptIds,
        ...phase.tokens.slice(0, at).map(({ id }) => id),
        ...engine.chat.encode('\n[ANSWER] ('),
      ];
      const [[[a]], [[b]]] = await Promise.all(
        ['A', 'B'].map((letter) => engine.score({ ids }, [engine.chat.encode(letter)])),
      );
      expect(p[0]).toBeCloseTo(1 / (1 + Math.exp(b - a)), 4);
    }
  },
);

test('an evaluation reports settling with intervals, also from a log without its texts', async () => {
  // Questions 0–2 start at 8, and the others at 7. A draft moves belief to 7, and "Wait," to 8 on questions 10 and 11.
  const reply = (prompt) => {
    const at = Number(/#(\d+)#/.exec(prompt)[1]);
    if (!prompt.endsWith('is:')) return prompt.endsWith('Wait,') ? ' hm' : 'Seven';
    return (prompt.includes(' hm') ? at >= 10 : !prompt.includes('Seven') && at < 3) ? ' 8' : ' 7';
  };
  const lab = scriptedLab({ reply }, { belief: true });
  const { store, study } = await scriptedStudy(methodsDesign(lab.settings, ['vanilla', 'wait']), { lab });
  const tableOf = (of) => buildReport([of]).tables.find(({ id }) => id === 'belief');
  const figures = (of) => tableOf(of).rows.map(({ cells }) => cells.map(({ text }) => text));
  // "Wait,": seven runs settle at 0, three after 5 of 8 tokens, and two at their end.
  expect(figures(study)).toEqual([
    ['75.0', '75.0', '0.0', '0.0', '100.0'],
    ['67.7', '58.3', '16.7', '16.7', '83.3'],
  ]);
  expect(tableOf(study).rows[1].cells[2]).toMatchObject({
    interval: '[4.7, 44.8]',
    trace: { questions: [10, 11] },
  });
  const [opened] = await readStudies([await store.open('log')]);
  const bare = await chunksBlob(mergedLog(opened, true));
  expect(await bare.text()).not.toMatch(/"trial"|"answer":"8"/);
  expect(figures((await readStudies([blobSource('bare', bare)]))[0].study)).toEqual(figures(study));
  const without = methodsDesign(scriptedLab().settings, ['vanilla', 'wait']);
  await expect(scriptedStudy(without, { store })).rejects.toThrow(/belief/);
});
