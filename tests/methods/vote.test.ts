import { describe, expect, test } from 'vitest';
import { finalPhaseOf, tokenCost } from '../../src/core/run.ts';
import { joinPlugins } from '../../src/methods/plugins.ts';
import { decodeLink, encodeLink } from '../../src/share/link.ts';
import { snapshotOf, unpackScene } from '../../src/share/snapshot.ts';
import { fixtureRepository } from '../support/fixtures.ts';
import { inTurn } from '../support/scripted-engine.ts';
import { FREE, scriptedRun } from '../support/scripted-run.ts';
import { engineOf } from '../support/tiny-engine.ts';

const HALF = { id: 'h', kind: 'number', question: 'What is 2 / 4?', choices: [], answer: '0.5' };
const UNSURE = { text: 'It is 3.', surprisals: [0, 0, 2] };
const sure = (text, surprisal) => ({ text, surprisals: Array(text.length).fill(surprisal) });
const voted = (samples, settings = {}, question = HALF) =>
  scriptedRun(
    { method: 'vote', samples: samples.length, ...settings },
    { question, reply: inTurn(UNSURE, samples) },
  );

describe('a vote', () => {
  test('counts answers by meaning, and a reply with no answer casts none', async () => {
    const { run } = await voted([
      'It is 2.',
      'Hmm.',
      sure('It is 0.5.', 0.3),
      'Who knows.',
      sure('It is 1/2.', 0.2),
    ]);
    expect(run.votes.map(({ group }) => group)).toEqual([0, null, 2, null, 2]);
    expect(run).toMatchObject({ grade: { answer: '0.5', correct: true }, initialGrade: { answer: '3' } });
    expect(finalPhaseOf(run).text).toBe('It is 1/2.');
    expect(tokenCost(run)).toBe(8 + 4 + 10 + 10 + 10);
  });

  test('goes to the surest sample in a tie, whatever the key', async () => {
    const { run } = await voted([sure('It is 0.5.', 0.3), sure('It is 2.', 0.2), sure('It is 7.', 0.4)]);
    expect(run).toMatchObject({ finalPhase: 1, grade: { answer: '2', correct: false } });
  });

  test('gives no answer where no sample does', async () => {
    expect((await voted(['Hmm.', 'Well.'])).run.grade.source).toBe('missing');
  });

  test.each([
    ['What is 2 / 4?', ['It is 2.', 'So the answer is 0.5.', 'That makes 1/2.']],
    ['What is the capital of Peru?', ['Cusco.', 'Lima.', 'The capital of Peru is Lima.']],
  ])('reads the replies to a typed question: %s', async (question, samples) => {
    const { run } = await voted(samples, {}, { ...FREE, question });
    expect(run.votes.map(({ group }) => group)).toEqual([0, 1, 1]);
  });

  test.each([
    [{}, 0.7],
    [{ temperature: 1.2 }, 1.2],
    [{ temperature: 1.2, sampleTemperature: 0.4 }, 0.4],
  ])('under %j samples at %d, each with a seed of its own', async (settings, temperature) => {
    const seen = [];
    const reply = (_prompt, _context, options) => (seen.push(options), 'Yes.');
    await scriptedRun({ method: 'vote', topP: 0.9, ...settings }, { reply });
    expect(seen).toMatchObject(Array(5).fill({ temperature, topP: 0.9 }));
    expect(new Set(seen.map(({ seed }) => seed)).size).toBe(5);
  });

  test('has the same samples under the same seed, gated or not', async () => {
    const lab = { engine: await engineOf(await fixtureRepository('tiny-llama')) };
    const texts = async (settings) =>
      (await scriptedRun({ method: 'vote', samples: 3, maxTokens: 6, ...settings }, { lab })).run.phases.map(
        ({ text }) => text,
      );
    const first = await texts({});
    expect(new Set(first).size).toBe(3);
    expect((await texts({ method: 'utd-vote', tau: -1 })).slice(1)).toEqual(first);
    expect(await texts({ seed: 1 })).not.toEqual(first);
  });

  test('travels in a link, which is refused if a vote lacks its sample', async () => {
    const { run } = await voted(['It is 2.', 'It is 0.5.', 'It is 1/2.']);
    const snapshot = snapshotOf({ ...run, runs: [run], signals: ['surprisal'] });
    const { runs } = unpackScene((await decodeLink(await encodeLink({ tab: 'cases', snapshot }))).snapshot);
    expect(runs[0]).toMatchObject({ votes: run.votes, finalPhase: 1 });
    snapshot.runs[0].votes = [{ ...run.votes[0], phase: 9 }];
    await expect(encodeLink({ tab: 'cases', snapshot })).rejects.toThrow('a vote lacks its sample');
  });

  test('gives way to a plug-in’s method of that name', async () => {
    const plugin = { methods: { vote: { run: async (session) => ({ last: await session.ask('mine') }) } } };
    const lab = { plugins: joinPlugins([{ plugin, file: 'mine.mjs', hash: 'h' }]) };
    expect((await scriptedRun({ method: 'vote' }, { lab })).asked).toEqual(['<user>mine<end><assistant>']);
  });
});

describe('a gated second thought', () => {
  const gated = (method, settings, samples = [], after = ' it is 0.5.') => {
    const first = inTurn(UNSURE, samples);
    const reply = (prompt, ...rest) => (prompt.endsWith('Wait,') ? after : first(prompt, ...rest));
    return scriptedRun({ method, window: 1, tau: 1, samples: 2, ...settings }, { question: HALF, reply });
  };

  test.each(['utd-wait', 'utd-vote'])('%s keeps a sure draft, and writes nothing else', async (method) => {
    const { run, asked } = await gated(method, { tau: 2 });
    expect(asked).toHaveLength(1);
    expect(run.grade).toEqual(run.initialGrade);
  });

  test('utd-wait goes on from the halt', async () => {
    const { run, asked } = await gated('utd-wait');
    expect(asked[1]).toBe('<user>What is 2 / 4?<end><assistant>It <end><assistant>Wait,');
    expect([run.firedAt, tokenCost(run), run.grade.correct]).toEqual([2, 3 + 11, true]);
  });

  test('after a silent “Wait,” only what was written stands', async () => {
    expect((await gated('utd-wait', { halt: 'end' }, [], ' hm.')).run.grade).toMatchObject({
      answer: '3',
      silent: true,
    });
    expect((await gated('utd-wait', { halt: 'now' }, [], ' hm.')).run.grade.source).toBe('missing');
  });

  test('utd-vote drafts greedily, and the draft has no vote', async () => {
    const { run } = await gated('utd-vote', {}, [sure('It is 3.', 0.5), 'It is 0.5.']);
    expect(run.votes.map(({ phase }) => phase)).toEqual([1, 2]);
    expect([tokenCost(run), run.grade.correct]).toEqual([3 + 8 + 10, true]);
  });
});
