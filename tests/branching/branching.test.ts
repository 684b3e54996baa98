import { describe, expect, test } from 'vitest';
import { alternativesAt, growBranch, resample } from '../../src/branching/grow.ts';
import { MAX_BRANCHES, pathTo, pruned, replyAlong, rootKey, rootPhase } from '../../src/branching/tree.ts';
import { runMethod } from '../../src/methods/run.ts';
import { resolveSettings } from '../../src/methods/settings.ts';
import { rateDifference, wilson } from '../../src/report/stats/estimate.ts';
import { parseCases, writeCases } from '../../src/share/cases/case.ts';
import { decodeLink, encodeLink } from '../../src/share/link.ts';
import { snapshotOf, unpackScene } from '../../src/share/snapshot.ts';
import { fixtureRepository } from '../support/fixtures.ts';
import { scriptedEngine } from '../support/scripted-engine.ts';
import { TEMPLATES, thinkingEngine } from '../support/thinking-engine.ts';
import { engineOf } from '../support/tiny-engine.ts';

const SUM = { id: 's', kind: 'number', question: '3 + 4?', choices: [], answer: '7' };
const run = (lab, settings = {}) =>
  runMethod(lab, SUM, resolveSettings(settings, lab.engine.info, lab), { keepDraft: true });

function placeIn(made, index = 0, path = []) {
  const { tokens } = replyAlong(rootPhase({ run: made, index }), path);
  const before = made.phases.slice(0, index).map(({ text }) => text);
  return {
    ...made,
    index,
    before,
    path: path.map(({ fork }) => fork),
    tokens: tokens.map(({ text }) => text),
  };
}

async function grow(lab, made, fork, { index = 0, path = [], id = 'a' } = {}) {
  const grown = await growBranch(lab, placeIn(made, index, path), fork);
  return { id, name: id, root: rootKey({ run: made, index }), parent: path.at(-1)?.id, fork, ...grown };
}

const doubter = () => ({
  engine: scriptedEngine({
    reply: (prompt) =>
      prompt.endsWith('is:')
        ? ' 8'
        : prompt.endsWith('Wait,')
          ? ' the answer is 7.'
          : prompt.endsWith('No,')
            ? ' 9.'
            : 'Easy. It is 8.',
  }),
});

describe('--prefill', () => {
  test.each(['vanilla', 'cot', 'wait', 'reflect', 'always', 'steer'])(
    'starts the first reply of %s, and no other',
    async (method) => {
      const { phases } = await run(doubter(), { method, prefill: 'No,' });
      expect(phases[0]).toMatchObject({ forced: 'No,', text: 'No, 9.' });
      expect(phases.slice(1).filter(({ text }) => text.includes('No,'))).toEqual([]);
    },
  );

  test('follows the marker of the trained protocol, and stays in the trace', async () => {
    const lab = doubter();
    await run(lab, { method: 'always', protocol: 'trained', prefill: 'No,' });
    expect(lab.engine.calls[1].prompt).toMatch(/<assistant>\[THOUGHT\]No, 9\.<end>\[CRITIQUE\]$/);
  });

  test.each([
    ['', 'The prefill is empty'],
    [' \n', 'The prefill is empty'],
    ['x'.repeat(20_001), 'has 20001 characters, and the limit is 20000'],
  ])('a bad one is refused, %#', (prefill, message) =>
    expect(() => resolveSettings({ prefill }, doubter().engine.info)).toThrow(message),
  );
});

describe('a tree', async () => {
  const lab = doubter();
  const made = await run(lab, { belief: true });
  const a = await grow(lab, made, { at: 5, text: ' Wait,' });
  const b = await grow(lab, made, { at: 15, text: ' No,' }, { path: [a], id: 'b' });
  const scene = { ...made, runs: [made], signals: ['surprisal'], branches: [a, b] };
  const forcedIn = ({ tokens }) => tokens.flatMap(({ forced, text }) => (forced ? text : [])).join('');

  test('a branch keeps its parent up to the fork, and is graded whole', () => {
    const [first, second] = [
      replyAlong(made.phases[0], [a]),
      replyAlong(made.phases[0], pathTo([a, b], 'b')),
    ];
    expect([first.text, a.grade.correct, forcedIn(first)]).toEqual([
      'Easy. Wait, the answer is 7.',
      true,
      ' Wait,',
    ]);
    expect([second.text, b.grade.answer, forcedIn(second)]).toEqual([
      'Easy. Wait, the No, 9.',
      '9',
      ' Wait, No,',
    ]);
    expect(first.belief.map(({ at }) => at)).toEqual([0, 5, 11, 28]);
    expect([pruned([a, b], 'a'), pruned([a, b], 'b')]).toEqual([[], [a]]);
  });

  test('a link and a case hold it, and a branch grows on from either', async () => {
    const snapshot = snapshotOf(scene);
    const link = await decodeLink(await encodeLink({ tab: 'cases', snapshot }));
    for (const stored of [
      link.snapshot,
      parseCases(writeCases([{ title: 't', note: '', snapshot }]), 'f')[0].snapshot,
    ]) {
      const { runs, branches } = unpackScene(stored);
      expect(forcedIn(replyAlong(runs[0].phases[0], branches))).toBe(' Wait, No,');
      expect((await grow(lab, runs[0], { at: 20, text: 'Wait,' }, { path: branches })).grade.answer).toBe(
        '7',
      );
    }
  });

  test.each([
    [([, second]) => [second], 'the branch “b” has lost its parent'],
    [([first]) => [{ ...first, parent: 'a' }], 'has lost its parent'],
    [([first]) => [first, first], 'two branches have the id'],
    [([first]) => [{ ...first, root: 'other' }], 'belongs to none of the replies'],
    [([first]) => [{ ...first, fork: { at: 99 } }], 'starts after the end of its parent'],
    [([first]) => Array(MAX_BRANCHES + 1).fill(first), 'a tree may have up to 64 branches'],
  ])('a damaged one is named, %#', async (damage, message) => {
    const snapshot = snapshotOf(scene);
    await expect(
      encodeLink({ tab: 'cases', snapshot: { ...snapshot, branches: damage(snapshot.branches) } }),
    ).rejects.toThrow(message);
  });

  test('a text that this device would not write is not branched from', async () => {
    const other = { engine: scriptedEngine({ reply: () => 'Hard. It is 8.' }) };
    await expect(grow(other, made, { at: 5, text: 'x' })).rejects.toThrow('writes that text differently');
    await expect(grow(lab, made, { at: 5, text: ' ' })).rejects.toThrow('The continuation is empty');
  });
});

test('ending the thinking closes it with the model’s own tag, and only the answer is graded', async () => {
  const engine = thinkingEngine(TEMPLATES.keeps, (prompt) =>
    prompt.endsWith('</think>') ? 'It is 8.' : '«So 7 or 9»It is 7.',
  );
  const made = await run({ engine });
  const branch = await grow({ engine }, made, { at: 5, endsThinking: true });
  expect(replyAlong(made.phases[0], [branch])).toMatchObject({
    text: '<think>So 7\n</think>It is 8.',
    thinking: { tokens: 7, closed: true },
  });
  expect(branch.grade.answer).toBe('8');
  await expect(grow({ engine }, made, { at: 14, endsThinking: true })).rejects.toThrow('not thinking');

  const typed = await grow({ engine }, made, { at: 5, text: '!</think>' });
  expect(replyAlong(made.phases[0], [typed])).toMatchObject({
    text: '<think>So 7!</think>It is 8.',
    thinking: { tokens: 7, closed: true },
  });
  expect(() => resolveSettings({ prefill: 'Hm</think>' }, engine.info)).toThrow('can’t close it');
});

describe('on the tiny model', async () => {
  const lab = { engine: await engineOf(await fixtureRepository('tiny-llama'), { backend: 'wasm' }) };
  const ids = (tokens) => tokens.map(({ id }) => id);

  test.each([
    [{ method: 'steer', alpha: 4 }, 0],
    [{ method: 'wait' }, 1],
    [{ method: 'utd', tau: 0, window: 3 }, 2],
  ])('taking a token’s own place goes on as %j did', async (settings, index) => {
    const made = await run(lab, { ...settings, maxTokens: 12 });
    const { tokens } = made.phases[index];
    expect(await alternativesAt(lab, placeIn(made, index), 4)).toEqual(tokens[4].top);
    const [same, other] = await Promise.all(
      tokens[4].top.slice(0, 2).map(({ id }) => grow(lab, made, { at: 4, token: id }, { index })),
    );
    expect(ids(same.rest.tokens).slice(0, 8)).toEqual(ids(tokens.slice(4)));
    expect(other.rest.tokens[0]).toMatchObject({ id: tokens[4].top[1].id, forced: true });
  });

  test('samples differ from each other, and come again with their seed', async () => {
    const place = placeIn(await run(lab, { maxTokens: 12 }));
    const draws = await resample(lab, place, { points: [2, 6], count: 4 });
    expect(
      draws.map(({ at, temperature, samples }) => [
        at,
        temperature,
        new Set(samples.map(({ text }) => text)).size,
      ]),
    ).toEqual([
      [2, 0.7, 4],
      [6, 0.7, 4],
    ]);
    expect(await resample(lab, place, { points: [2], count: 4 })).toEqual([draws[0]]);
    await expect(resample(lab, place, { points: [2], count: 65 })).rejects.toThrow('from 1 to 64');
  });
});

test('a sentence’s effect has the interval of Newcombe’s first example, 56/70 against 48/80', () => {
  const { value, low, high } = rateDifference(wilson(56, 70), wilson(48, 80));
  expect([value, low, high].map((share) => share.toFixed(4))).toEqual(['0.2000', '0.0524', '0.3339']);
});

test('a sampled reply that is taken up again goes on with the draws that it would have had', async () => {
  const engine = await engineOf(await fixtureRepository('tiny-llama'));
  async function sample(ids, options) {
    const drawn = [];
    for await (const { id } of engine.generate({ ids }, { temperature: 1, seed: 3, ...options }))
      drawn.push(id);
    return drawn;
  }
  const whole = await sample([5, 6], { maxTokens: 12 });
  const start = [5, 6, ...whole.slice(0, 4)];
  expect(await sample(start, { maxTokens: 8 })).not.toEqual(whole.slice(4));
  expect(await sample(start, { maxTokens: 8, drawn: 4 })).toEqual(whole.slice(4));
});
