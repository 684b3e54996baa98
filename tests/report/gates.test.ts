import { mean, range } from 'd3-array';
import { describe, expect, test } from 'vitest';
import { extendLog } from '../../src/eval/evaluate.ts';
import { checkGate, underGate } from '../../src/eval/gates.ts';
import { mergedLog } from '../../src/eval/merge.ts';
import { methodsDesign, thresholdsDesign } from '../../src/eval/plans.ts';
import { readStudies } from '../../src/eval/read.ts';
import { regrade } from '../../src/eval/regrade.ts';
import { readText } from '../../src/io/source.ts';
import { reportFigures } from '../../src/report/figures/figures.ts';
import { buildReport } from '../../src/report/report.ts';
import { splitQuestions } from '../../src/report/scores.ts';
import { wilson } from '../../src/report/stats/estimate.ts';
import { riskCurve } from '../../src/report/stats/risk.ts';
import { namedProbe } from '../../src/utd/probe.ts';
import { replayDrafts } from '../../src/utd/replay.ts';
import { MEASURED_SIGNALS } from '../../src/utd/signals.ts';
import { readFixture } from '../support/fixtures.ts';
import { numberedQuestions, reply as greedy, scriptedLab, scriptedStudy } from '../support/scripted-study.ts';

const numberIn = (prompt) => Number(/#(\d+)#/.exec(prompt)[1]);

/** Of question i's 3 samples, i mod 4 are right, and those are the less sure. The model calls its wrong drafts wrong. */
function labOf(settings = {}) {
  const seeds = new Map();
  function reply(prompt, context, options) {
    if (prompt.endsWith('is:')) return { text: ' 7', surprisals: [0, (numberIn(prompt) % 5) / 4] };
    if (!options.temperature) return greedy(prompt, context, options);
    const own = seeds.get(prompt) ?? [];
    seeds.set(prompt, own.includes(options.seed) ? own : [...own, options.seed]);
    const isRight = seeds.get(prompt).indexOf(options.seed) < numberIn(prompt) % 4;
    return isRight ? { text: 'So 7.', surprisals: [1] } : 'So 9.';
  }
  const score = (prompt, word) =>
    word === 'Yes' ? 0 : (numberIn(prompt) % 12 < 4 ? 1 : -1) + numberIn(prompt) / 100;
  return scriptedLab({ reply, score }, { samples: 3, halt: 'end', ...settings });
}

function logged(methods, { lab = labOf(), signals = [], count = 36, ...rest } = {}) {
  const dataset = { name: 'sums', questions: numberedQuestions(count) };
  return scriptedStudy(
    methodsDesign(lab.settings, methods),
    { lab, options: { measure: { signals } }, ...rest },
    { dataset },
  );
}
const tableOf = (study, id, replay) => buildReport([study], replay).tables.find((table) => table.id === id);
const valuesOf = ({ rows }) =>
  Object.fromEntries(rows.map(({ labels, cells }) => [labels.join(' '), cells.map(({ value }) => value)]));
const figuresOf = (results) =>
  [...results]
    .sort(([a], [b]) => a - b)
    .map(([, { grade, tokens, fired }]) => [grade.correct, tokens, fired]);

const SECOND_THOUGHTS = ['vanilla', 'always', 'wait', 'vote', 'steer'];
const whole = logged(SECOND_THOUGHTS, { signals: MEASURED_SIGNALS });

describe('a log of second thoughts', () => {
  const gates = [
    ['surprisal', 2.1],
    ['belief', 0.25],
    ['probe', 0.33],
    ['p-true', 0.5],
    ['agreement', 0.7],
  ];
  test.each(
    ['utd', 'utd-wait', 'utd-vote', 'utd-steer'].flatMap((method) => gates.map((gate) => [method, ...gate])),
  )('replays %s on %s as running it gives', async (method, signal, tau) => {
    const { study, probe } = await whole;
    const lab = { ...labOf({ signal, tau, probe: namedProbe(probe, 'p') }), probe: namedProbe(probe, 'p') };
    const live = figuresOf((await logged([method], { lab })).study.results.get(method));
    const threshold = { window: 1, tau: lab.settings.tau, halt: 'end' };
    expect(figuresOf(replayDrafts(underGate(study, { signal, method }), threshold).results)).toEqual(live);
    expect(new Set(live.map(([, , fired]) => fired)).size).toBe(2);
  });

  test('chooses τ on one half, reports on the other, and charges the signal to the gate alone', async () => {
    const { study } = await whole;
    const { heldOut } = splitQuestions(study, [...study.questions.keys()]);
    const table = tableOf(study, 'gates');
    expect(table.rows).toHaveLength(4 * 7);
    const { labels, cells } = table.rows.find((row) => row.labels.join().startsWith('“Wait,”,p-true'));
    const fires = (at) => 1 / (1 + Math.exp(-((at % 12 < 4 ? 1 : -1) + at / 100))) > Number(labels[2]);
    const rate = mean(heldOut, fires);
    const isRight = (at) => (fires(at) ? at % 12 !== 3 && at % 12 < 10 : at % 12 >= 4);
    const [fired, score, , tokens, , atRandom] = cells;
    expect([fired.value, score.value, score.n]).toEqual([rate, mean(heldOut, isRight), 18]);
    expect(atRandom.value).toBeCloseTo(16 + 16 * rate);
    expect(tokens.value - atRandom.value).toBeCloseTo(
      study.firsts.get(0).measured['p-true'].readings[0].tokens,
    );
  });

  test('gives verdicts on its signals and gates, within twice the drafts’ tokens unless told', async () => {
    const { study } = await whole;
    const rowsOf = (replay) => tableOf(study, 'claims', replay).rows;
    const rowOf = (claim, part, replay) =>
      rowsOf(replay).find(({ labels }) => labels[0] === claim && labels[1].startsWith(part));
    const areas = valuesOf(tableOf(study, 'signals'));
    expect(rowOf('1. Uncertainty', 'surprisal').cells[1].value).toBeCloseTo(areas.surprisal[0] - 0.5);
    expect(rowOf('2. Signals', 'p-true').cells[1].value).toBeCloseTo(areas['p-true'][1]);
    // Surprisal splits these drafts perfectly, so gates on it beat random firing, and 18 questions show no more.
    const wholes = rowsOf().filter(({ labels }) => labels[1] === 'some part');
    expect(wholes.map(({ labels }) => labels[2])).toEqual([
      'too little data',
      'too little data',
      'supported',
    ]);
    expect(rowOf('2. Signals', 'draft length')).toBeUndefined();

    expect(rowsOf()).toEqual(rowsOf({ budget: 32 }));
    expect(rowOf('4. Gates', '“Wait,” on p-true')).toBeUndefined();
    const wide = { budget: 1000 };
    const gate = tableOf(study, 'gates', wide).rows.find(({ labels }) =>
      labels.join().startsWith('“Wait,”,p-true'),
    );
    const [, score, gain, , atRandom] = gate.cells.map(({ value }) => value);
    expect(rowOf('3. Second thoughts', '“Wait,” on p-true', wide).cells[1].value).toBe(gain);
    expect(rowOf('4. Gates', '“Wait,” on p-true', wide).cells[1].value).toBeCloseTo(score - atRandom);
    expect(tableOf((await logged(['vanilla', 'wait'])).study, 'claims')).toBeUndefined();
  });

  test('says how far a gate that knew the grades would lead firing at random', async () => {
    const { study } = await whole;
    const { heldOut } = splitQuestions(study, [...study.questions.keys()]);
    const leads = ['always', 'wait', 'vote'].flatMap((method) => {
      const gain = (at) => study.results.get(method).get(at).grade.correct - Number(at % 12 >= 4);
      return [0, 1].map((least) => {
        const fires = (at) => gain(at) >= least;
        return mean(heldOut, (at) => fires(at) * gain(at)) - mean(heldOut, fires) * mean(heldOut, gain);
      });
    });
    expect(tableOf(study, 'claims', { budget: 1000 }).notes.at(-1)).toContain(
      `at most ${(100 * Math.max(...leads)).toFixed(1)} points`,
    );
  });

  test('is drawn as one chart, with each gate beside firing at random at its rate', async () => {
    const figures = reportFigures(buildReport([(await whole).study], { signal: 'p-true' }));
    const { data } = figures.find(({ id }) => id === 'cost');
    const of = (kind) => data.filter((row) => row.kind === kind);
    expect(of('method').map(({ method }) => method)).toEqual(SECOND_THOUGHTS);
    expect(of('random').map(({ fired }) => fired)).toEqual(of('threshold').map(({ fired }) => fired));
    expect(
      of('threshold')
        .filter(({ chosen }) => chosen)
        .map(({ signal }) => signal),
    ).toEqual(Array(4).fill('p-true'));
    expect(new Set(data.map(({ n }) => n))).toEqual(new Set([18]));
    expect(
      new Set(figures.find(({ id }) => id === 'risk-coverage').data.map(({ signal }) => signal)).size,
    ).toBe(8);
  });

  test('keeps its tables when it is merged without text, or regraded', async () => {
    const { store, study } = await whole;
    const [opened] = await readStudies([await store.open('log')]);
    await store.write('bare', mergedLog(opened, true));
    const [bare] = await readStudies([await store.open('bare')]);
    for (const other of [opened.study, bare.study, (await regrade(opened, store, 'again')).study])
      for (const id of ['signals', 'gates', 'samples', 'results', 'claims'])
        expect(valuesOf(tableOf(other, id))).toEqual(valuesOf(tableOf(study, id)));
    expect(bare.study.firsts.get(0).state).toBeUndefined();
  });

  test('gets its last signals when a regrading that was killed before them is resumed', async () => {
    const { store } = await whole;
    const [opened] = await readStudies([await store.open('log')]);
    const { study } = await regrade(opened, store, 'killed');
    const lines = (await readText(await store.open('killed'))).trimEnd().split('\n');
    expect(JSON.parse(lines.at(-1)).type).toBe('signal');
    await store.write('killed', [new TextEncoder().encode(`${lines.slice(0, -1).join('\n')}\n`)]);
    const resumed = await regrade(opened, store, 'killed');
    expect(valuesOf(tableOf(resumed.study, 'signals'))).toEqual(valuesOf(tableOf(study, 'signals')));
  });

  test('says how to get a gate that it lacks', async () => {
    const { study } = await logged(['vanilla', 'wait'], { count: 2 });
    expect(() => checkGate(study, { signal: 'p-true' })).toThrow(
      '“thinktwice signals log --signal p-true” measures it',
    );
    expect(() => checkGate(study, { method: 'utd-vote' })).toThrow('needs vanilla and vote');
  });

  test('comes from a sweep of a gated vote too', async () => {
    const lab = labOf({ signal: 'p-true' });
    const { study } = await scriptedStudy(
      thresholdsDesign(lab.settings, { windows: [5, 10], taus: [0.5] }, 'utd-vote'),
      { lab },
    );
    // It fires on 0 to 3, of which the vote gets 2 and 3 right.
    expect(valuesOf(tableOf(study, 'thresholds'))['1 0.5'].slice(0, 2)).toEqual([4 / 12, 10 / 12]);
  });
});

describe('signals', () => {
  test('are measured onto a log from its own drafts and samples, once', async () => {
    const { store, study } = await logged(['vanilla', 'vote']);
    const lab = labOf();
    const measure = { signals: ['p-true', 'agreement', 'probe'] };
    const extended = await extendLog(lab, store, 'log', study, [], { measure });
    expect(new Set(lab.engine.calls.map(({ kind }) => kind))).toEqual(new Set(['score', 'pool']));
    expect(extended.study.firsts.get(5).measured.agreement.readings).toEqual([
      { at: 16, value: 2 / 3, tokens: 15 },
    ]);
    const [calls, { size }] = [lab.engine.calls.length, await store.open('log')];
    expect((await extendLog(lab, store, 'log', study, [], { measure })).probe).toEqual(extended.probe);
    expect([lab.engine.calls.length, (await store.open('log')).size]).toEqual([calls, size]);
  });

  test('that are measured under other settings say so, share no samples, and are not pooled', async () => {
    const { store, study: first } = await logged(['vanilla', 'vote'], { signals: ['agreement'] });
    let study = first;
    const fired = { window: 1, tau: -1, halt: 'end' };
    const tokens = () =>
      replayDrafts(underGate(study, { signal: 'agreement', method: 'utd-vote' }), fired).results.get(0)
        .tokens;
    expect([tokens(), tableOf(study, 'signals').caption]).toEqual([
      16 + 15,
      expect.not.stringContaining('over'),
    ]);
    const earlier = study.firsts.get(1).measured.agreement;

    const measure = { signals: ['agreement'], samples: 4, sampleTemperature: 1.5 };
    ({ study } = await extendLog(labOf(), store, 'log', study, [], { measure }));
    expect(tokens()).toBe(16 + 20 + 15);
    const [opened] = await readStudies([await store.open('log')]);
    expect(tableOf(opened.study, 'signals').caption).toContain('agreement over 4 samples at temperature 1.5');

    study.firsts.get(1).measured.agreement = earlier;
    const table = tableOf(study, 'signals');
    expect([valuesOf(table).agreement, table.notes[0]]).toEqual([
      undefined,
      expect.stringContaining('agreement is left out'),
    ]);
    expect(() => checkGate(study, { signal: 'agreement' })).toThrow('same settings');
  });

  test('are compared on the same drafts', async () => {
    const rows = valuesOf(tableOf((await whole).study, 'signals'));
    // A perfect signal meets the 12 wrong drafts last.
    const area = mean(range(1, 37), (k) => Math.max(0, k - 24) / k);
    expect(rows['p-true'].slice(0, 4)).toEqual([1, 0, 0.5, expect.closeTo(area)]);
    expect(rows['draft length']).toEqual([0.5, -0.5, undefined, expect.closeTo(1 / 3), 0]);
    expect(rows.agreement.at(-1)).toBe(15);
  });

  test('have scikit-learn’s AUROC and risks', async () => {
    const { scores, wrong, auroc, risks } = readFixture('signal-statistics.json').signal;
    const drafts = scores.map((score, at) => ({ score, isWrong: wrong[at] }));
    expect(riskCurve(drafts)).toEqual(risks.map((risk) => expect.closeTo(risk, 12)));
    const reply = (prompt) => ({
      text: `So ${wrong[numberIn(prompt)] ? 8 : 7}.`,
      surprisals: [scores[numberIn(prompt)]],
    });
    const { study } = await logged(['vanilla'], { lab: scriptedLab({ reply }), count: scores.length });
    const [found, , area] = tableOf(study, 'signals').rows[0].cells.filter(({ n }) => n);
    expect([found.value, area.value]).toEqual([expect.closeTo(auroc, 12), expect.closeTo(mean(risks), 12)]);
    expect(area.low < area.value && area.value < area.high).toBe(true);
  });

  test('give a message, and no number, on too few wrong drafts', async () => {
    const notes = [];
    const options = { measure: { signals: ['probe'] }, onNote: (note) => notes.push(note) };
    const { study, probe } = await logged(['vanilla'], { count: 12, options });
    expect([probe, ...notes]).toEqual([undefined, expect.stringContaining('there are 4 and 8')]);
    expect(tableOf(study, 'signals')).toMatchObject({
      columns: ['Signal’s tokens'],
      notes: [expect.stringContaining('at least 5 wrong')],
    });
  });
});

test('pass@k and majority@k are means over the ways to pick k, with a question as the unit', async () => {
  const table = tableOf((await whole).study, 'samples');
  // With 0, 1, 2 and 3 of 3 right. A tie of two goes to the wrong sample, which is surer.
  const expected = { 1: [1 / 2, 1 / 2, 5], 2: [(2 / 3 + 2) / 4, (1 / 3 + 1) / 4, 10], 3: [3 / 4, 1 / 2, 15] };
  for (const [k, values] of Object.entries(expected))
    expect(valuesOf(table)[k]).toEqual(values.map((value) => expect.closeTo(value)));
  expect(table.rows[2].cells[0].low).toBeCloseTo(wilson(27, 36).low);
});

test('a log that compares second thoughts is replayed on whole drafts, whatever its halt', async () => {
  const { study } = await logged(['vanilla', 'always', 'wait'], { lab: labOf({ halt: 'now' }) });
  const [row] = tableOf(study, 'thresholds', { taus: [0] }).rows;
  expect(row.cells.map(({ value }) => value)).not.toContain(undefined);
  expect(tableOf(study, 'thresholds', { taus: [0] }).caption).toContain('halt end');
});

test('a vote’s belief is that of its winner', async () => {
  const { study } = await logged(['vote'], { lab: labOf({ belief: true }), count: 4 });
  expect(study.results.get('vote').get(1)).toMatchObject({ tokens: 15, belief: { tokens: 5 } });
});
