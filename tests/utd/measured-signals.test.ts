import { describe, expect, test } from 'vitest';
import { tokenCost } from '../../src/core/run.ts';
import { blobSource } from '../../src/io/source.ts';
import { resolveSettings } from '../../src/methods/settings.ts';
import { snapshotOf, unpackScene } from '../../src/share/snapshot.ts';
import { calibrationKey } from '../../src/utd/calibration-store.ts';
import { calibrate } from '../../src/utd/calibration.ts';
import { dot, fitLogistic, sigmoid } from '../../src/utd/logistic.ts';
import { fitProbe, namedProbe, probeValue, readProbe } from '../../src/utd/probe.ts';
import { replay, wholeDraft } from '../../src/utd/replay.ts';
import { readFixture } from '../support/fixtures.ts';
import { inTurn, scriptedEngine } from '../support/scripted-engine.ts';
import { scriptedRun, TERSE_PROMPTS } from '../support/scripted-run.ts';

const PICK = { id: 'p', kind: 'choice', question: 'Q', choices: ['x', 'y'], answer: 1 };
const DRAFT = 'One. Two. (A)';
const gated = (settings, more) =>
  scriptedRun(
    { method: 'utd-wait', ...settings },
    { question: PICK, options: { keepDraft: true }, reply: () => DRAFT, ...more },
  );
const valuesOf = (run) =>
  wholeDraft(run).readings[run.settings.signal].map(({ at, value }) => [at, +value.toFixed(6)]);

describe('belief', () => {
  const score = (prompt, letter) => {
    const p = prompt.includes('(A) (')
      ? 0.7
      : prompt.includes('Two.')
        ? 0.6
        : prompt.includes('One.')
          ? 0.9
          : 0.5;
    return Math.log(letter === 'A' ? p : 1 - p);
  };

  test('is read after each sentence, halts there, and is charged up to there', async () => {
    const { run, asked } = await gated({ signal: 'belief', tau: 0.35 }, { score });
    expect(valuesOf(run)).toEqual([
      [4, 0.1],
      [9, 0.4],
      [13, 0.3],
    ]);
    expect(run).toMatchObject({ firedAt: 8, settings: { window: 1 }, signalTokens: 2 * 3 });
    expect(asked[1]).toMatch(/One. Two.<end><assistant>Wait,$/);
    expect(tokenCost(run)).toBe(9 + 13 + 6);
  });

  test('replays from a link at any τ', async () => {
    const { run } = await gated({ signal: 'belief', tau: 0.35 }, { score });
    const [linked] = unpackScene(snapshotOf({ ...run, runs: [run], signals: ['belief'] })).runs;
    expect(
      [0.05, 0.35, 0.45].map((tau) => replay(wholeDraft(linked), { ...run.settings, tau }).firedAt),
    ).toEqual([3, 8, null]);
  });
});

test('p-true weighs Yes against No after the finished draft', async () => {
  const score = (_, word) => Math.log(word === 'Yes' ? 0.1 : 0.3);
  const { run, calls } = await gated(
    { signal: 'p-true', selfCheck: 'Sure?', tau: 0.7, halt: 'now' },
    { score },
  );
  expect(calls('score').map(({ prompt }) => prompt)).toEqual([
    expect.stringMatching(/\(A\)<end><user>Sure\?<end><assistant>$/),
  ]);
  expect(valuesOf(run)).toEqual([[13, 0.75]]);
  expect(run).toMatchObject({ firedAt: 12, signalTokens: 6, phases: [{ end: 'stop' }, {}] });
});

describe('agreement', () => {
  const reply = () => inTurn(DRAFT, ['(A)', '(B)', 'Hm.', '(B)']);

  test('is the share of samples that differ, which a sample with no answer does', async () => {
    const { run } = await gated({ signal: 'agreement', samples: 4, tau: 0.75 }, { reply: reply() });
    expect(valuesOf(run)).toEqual([[13, 0.75]]);
    expect([run.firedAt, tokenCost(run)]).toEqual([null, 13 + 12]);
  });

  test('lends its samples to a vote, which writes and costs them once', async () => {
    const { run, asked } = await gated(
      { method: 'utd-vote', signal: 'agreement', samples: 4, tau: 0.5 },
      { reply: reply() },
    );
    expect([asked.length, tokenCost(run), run.grade.correct]).toEqual([5, 13 + 12, true]);
  });
});

describe('a probe', () => {
  const { info } = scriptedEngine();
  const drafts = Array.from({ length: 30 }, (_, at) => ({
    question: { question: `#${at}` },
    state: Float32Array.of(at % 3 === 0 ? 70 + at : 40 + at, Math.sin(at), 0, 0, 0, 0, 0, 0),
    isWrong: at % 3 === 0,
  }));

  test.each(readFixture('signal-statistics.json').probes)(
    'is scikit-learn’s logistic regression',
    (reference) => {
      const { weights, bias } = fitLogistic(
        reference.states.map((row) => Float32Array.from(row)),
        reference.wrong,
      );
      reference.new.forEach((row, at) =>
        expect(sigmoid(dot(weights, row) + bias)).toBeCloseTo(reference.predicted[at], 5),
      );
    },
  );

  test('scores a draft by a fit that has not seen it', () => {
    const probe = fitProbe(info, 1, drafts);
    for (const { question, state } of drafts) {
      const moved = drafts.map((draft) =>
        draft.question === question ? { ...draft, state: state.map((value) => -value) } : draft,
      );
      const other = fitProbe(info, 1, moved);
      expect(probeValue(other, question, state)).toBe(probeValue(probe, question, state));
      expect(probeValue(other, { question: 'new' }, state)).not.toBe(
        probeValue(probe, { question: 'new' }, state),
      );
    }
  });

  test('gives a message for too few wrong drafts', () => {
    expect(() => fitProbe(info, 1, drafts.slice(1))).toThrow(
      'at least 10 wrong drafts and 10 right ones, and there are 9 and 20',
    );
  });

  const handMade = {
    ...fitProbe(info, 1, drafts),
    folds: [{ weights: [0.01, -1, 0, 0, 0, 0, 0, 0], bias: 1, heldOut: [] }],
  };
  const opened = (content) => readProbe(blobSource('p.json', new Blob([JSON.stringify(content)])));

  test('gates other questions from its file', async () => {
    const { run } = await gated(
      { signal: 'probe', tau: 0.7 },
      { reply: () => 'ac', lab: { probe: await opened(handMade) } },
    );
    // At layer 1, the mean state of "ac" is 2 · [98, 1].
    expect(valuesOf(run)).toEqual([[2, +sigmoid(1.96 - 2 + 1).toFixed(6)]]);
    expect(run).toMatchObject({ firedAt: 1, signalTokens: 0, settings: { probe: { name: 'p.json' } } });
  });

  test('is refused where it is missing, damaged or of another model', async () => {
    await expect(gated({ signal: 'probe', tau: 0.5 })).rejects.toThrow(
      'This gate needs a probe. Name it with --probe',
    );
    await expect(opened({ ...handMade, layer: 9 })).rejects.toThrow(
      'its layer or its width is not its model’s',
    );
    await expect(opened({ ...handMade, version: 2 })).rejects.toThrow('format version 2');
    const probe = namedProbe({ ...handMade, model: { ...info, name: 'other', revision: 'other' } }, 'p.json');
    await expect(gated({ signal: 'probe', tau: 0.5 }, { lab: { probe } })).rejects.toThrow(
      'reads the states of other',
    );
  });

  test.each(['belief', 'probe', 'p-true', 'agreement'])(
    '%s is calibrated to fire at the rate',
    async (signal) => {
      const numberIn = (prompt) => Number(/#(\d)/.exec(prompt)[1]);
      let drawn = 0;
      const engine = scriptedEngine({
        reply: (prompt, _, { temperature }) =>
          temperature
            ? drawn++ % 5 < numberIn(prompt)
              ? '(B)'
              : '(A)'
            : `(A) ${'z'.repeat(numberIn(prompt))}`,
        score: (prompt, word) => (['A', 'Yes'].includes(word) ? 0 : numberIn(prompt) - 6),
      });
      const lab = { engine, probe: namedProbe(handMade, 'p.json') };
      const settings = resolveSettings(
        { method: 'utd-wait', signal, prompts: TERSE_PROMPTS },
        engine.info,
        lab,
      );
      const questions = [0, 1, 2, 3, 4].map((at) => ({ ...PICK, question: `#${at}` }));
      const { tau } = await calibrate(lab, settings, { dataset: { name: 'five', questions } });
      const fired = [];
      for (const question of questions)
        fired.push((await scriptedRun({ ...settings, tau }, { question, lab })).run.firedAt !== null);
      expect(fired).toEqual([false, false, false, true, true]);
    },
  );
});

test('a calibration belongs to the settings that its signal reads', () => {
  const { info } = scriptedEngine();
  const key = (settings) => calibrationKey(info, resolveSettings(settings, info)).prompt;
  expect(key({ samples: 9, selfCheck: 'Sure?', sampleTemperature: 1 })).toBe(key({}));
  const keys = [
    {},
    { signal: 'agreement' },
    { signal: 'agreement', samples: 9 },
    { signal: 'p-true' },
    { signal: 'p-true', selfCheck: 'Sure?' },
  ].map(key);
  expect(new Set(keys).size).toBe(5);
});
