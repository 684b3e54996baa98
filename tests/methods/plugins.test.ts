import { describe, expect, it } from 'vitest';
import grader from '../../examples/grader.mjs';
import methods from '../../examples/methods.mjs';
import signal from '../../examples/signal.mjs';
import { tokenCost } from '../../src/core/run.ts';
import { mergedLog } from '../../src/eval/merge.ts';
import { methodsDesign, steeringDesign, thresholdsDesign } from '../../src/eval/plans.ts';
import { readRun, readStudies } from '../../src/eval/read.ts';
import { regrade } from '../../src/eval/regrade.ts';
import { memoryStore } from '../../src/io/memory-store.ts';
import { joinPlugins } from '../../src/methods/plugins.ts';
import { runMethod } from '../../src/methods/run.ts';
import { resolveSettings } from '../../src/methods/settings.ts';
import { reportFigures } from '../../src/report/figures/figures.ts';
import { buildReport } from '../../src/report/report.ts';
import { tidyTable } from '../../src/report/tidy.ts';
import { decodeLink, encodeLink } from '../../src/share/link.ts';
import { snapshotOf, unpackScene } from '../../src/share/snapshot.ts';
import { calibrate, findTau } from '../../src/utd/calibration.ts';
import { calibrationStore } from '../../src/utd/calibration-store.ts';
import { replayDrafts } from '../../src/utd/replay.ts';
import { numberedQuestions, reply, scriptedLab, scriptedStudy } from '../support/scripted-study.ts';

const load = (plugin, hash = 'abc123') => joinPlugins([{ plugin, file: 'mine.mjs', hash }]);

function labWith(plugin, given = {}, script = {}, hash = undefined) {
  const lab = { ...scriptedLab(script), plugins: load(plugin, hash) };
  return { ...lab, settings: resolveSettings({ window: 1, tau: 2.1, ...given }, lab.engine.info, lab) };
}

const [question] = numberedQuestions(1);
const runOne = (lab) => runMethod(lab, question, lab.settings, { keepDraft: true });
const opened = async (store, path = 'log') => (await readStudies([await store.open(path)]))[0];
const table = (study, id) => buildReport([study]).tables.find((each) => each.id === id);
const figures = (study, name) =>
  [...study.results.get(name)]
    .sort(([a], [b]) => a - b)
    .map(([, { grade, initial, tokens, fired }]) => [grade.correct, initial.correct, tokens, fired]);

async function all(items) {
  const found = [];
  for await (const item of items) found.push(item);
  return found;
}

/** The built-in methods and a signal, written again as a plug-in. */
const TWINS = {
  methods: {
    check: {
      traits: { drafts: true },
      run: async (session) => ({ last: await session.critique(await session.draft()) }),
    },
    'check-if': {
      traits: { gated: true },
      ungated: 'check',
      run: (session) => session.gate(session.critique),
    },
    push: { traits: { steers: true }, run: async (session) => ({ last: await session.steer() }) },
  },
  signals: { double: { read: ({ surprisal }) => 2 * surprisal } },
};

describe('a plug-in’s methods and signals', () => {
  it('get the results, the random control and the figures of their built-in twins, from a log that is read without them', async () => {
    const lab = labWith(TWINS);
    const names = ['vanilla', 'always', 'utd', 'steer', 'check', 'check-if', 'push'];
    const { store } = await scriptedStudy(methodsDesign(lab.settings, names), { lab });
    const { study } = await opened(store);
    for (const [own, twin] of [
      ['check', 'always'],
      ['check-if', 'utd'],
      ['push', 'steer'],
    ])
      expect(figures(study, own)).toEqual(figures(study, twin));
    const control = table(study, 'control');
    expect(control.rows.map(({ labels }) => labels[0])).toEqual(['utd', 'check-if']);
    expect(control.rows[1].cells.map(({ text }) => text)).toEqual(
      control.rows[0].cells.map(({ text }) => text),
    );
    expect(control.caption).toContain('plug-in mine.mjs abc123');
    expect(reportFigures(buildReport([study])).find(({ id }) => id === 'transitions').svg).toContain(
      'check-if',
    );
  });

  it.each(['now', 'end'])('are swept over w and τ, halting %s', async (halt) => {
    const lab = labWith(TWINS, { halt, signal: 'double' });
    const own = await scriptedStudy(
      thresholdsDesign(lab.settings, { windows: [1, 2], taus: [3, 4.2] }, 'check-if'),
      { lab },
    );
    const plain = scriptedLab({}, { halt });
    const twin = await scriptedStudy(thresholdsDesign(plain.settings, { windows: [1, 2], taus: [1.5, 2.1] }));
    const at = (study, tau) => {
      const { results, missing } = replayDrafts(study, { window: 1, tau, halt }, [...Array(12).keys()]);
      return {
        missing,
        runs: [...results.values()].map(({ grade, tokens, fired }) => [grade.correct, tokens, fired]),
      };
    };
    const { study, sources } = await opened(own.store);
    expect(at(study, 4.2)).toEqual(at(twin.study, 2.1));
    expect(at(study, 4.2).runs.filter(([, , fired]) => fired)).toHaveLength(4);

    const store = memoryStore();
    await store.write(
      'bare',
      new Uint8Array(await new Blob(await all(mergedLog({ study, sources }, true))).arrayBuffer()),
    );
    expect(at((await opened(store, 'bare')).study, 4.2)).toEqual(at(study, 4.2));
    const tokens = await all(tidyTable('tokens', [{ name: 'own', study, sources }]).rows);
    expect(tokens.find(({ surprisal }) => surprisal === 3).double).toBe(6);
  });

  it('are swept over layer and α', async () => {
    const lab = labWith(TWINS);
    const grid = { layers: [1], alphas: [1, 3], methods: ['vanilla', 'push'] };
    const { study } = await scriptedStudy(steeringDesign(lab.settings, grid), { lab });
    const right = (name) => figures(study, name).filter(([correct]) => correct).length;
    expect(['vanilla', 'push layer 1 α 1', 'push layer 1 α 3'].map(right)).toEqual([8, 9, 11]);
  });

  it('have a calibration for each version of a signal, beside that of ours', async () => {
    const calibrations = calibrationStore(memoryStore(), async () => '{"version":1,"calibrations":[]}');
    const at = (name, hash) => ({ ...labWith(TWINS, { signal: name, tau: null }, {}, hash), calibrations });
    const options = { dataset: { name: 'sums', questions: numberedQuestions(12).slice(2) }, rate: 0.2 };
    expect((await calibrate(at('double'), at('double').settings, options)).tau).toBe(4.25);
    const found = (lab) => findTau(lab, lab.settings);
    expect((await found(at('double'))).tau).toBe(4.25);
    expect([await found(at('double', 'edited')), await found(at('surprisal'))]).toEqual([
      undefined,
      undefined,
    ]);
  });

  it('travel in a link as names and a hash, and can’t be run from it', async () => {
    const run = await runOne(labWith(TWINS, { method: 'check-if', signal: 'double', tau: 4.2 }));
    const snapshot = snapshotOf({ ...run, runs: [run], signals: ['double'] });
    const { settings, runs, signals } = unpackScene(
      (await decodeLink(await encodeLink({ tab: 'cases', snapshot }))).snapshot,
    );
    expect(settings.plugins.map(({ name, file, hash }) => [name, file, hash])).toEqual([
      ['check-if', 'mine.mjs', 'abc123'],
      ['double', 'mine.mjs', 'abc123'],
    ]);
    expect([signals, runs[0].firedAt, runs[0].phases[0].tokens[4].signals]).toEqual([
      ['double'],
      4,
      { double: 6 },
    ]);
    await expect(runMethod(scriptedLab(), question, settings)).rejects.toThrow(
      /"check-if" of the plug-in mine.mjs \(hash abc123\) is not loaded/,
    );
    const unexplained = { ...snapshot, settings: { ...snapshot.settings, plugins: undefined } };
    await expect(encodeLink({ tab: 'cases', snapshot: unexplained })).rejects.toThrow(
      /No method is named "check-if"/,
    );
  });
});

describe('the examples', () => {
  it('grade the sample that wins a vote, charge all three, and keep that choice through a regrade', async () => {
    const seeds = [];
    const script = {
      reply: (_prompt, _context, { seed }) =>
        seed === undefined ? 'It is 9.' : `It is ${[7, 7, 8][seeds.push(seed) - 1]}.`,
    };
    const lab = labWith(methods, {}, script);
    const dataset = { name: 'one', questions: [question] };
    const { store } = await scriptedStudy(methodsDesign(lab.settings, ['majority']), { lab }, { dataset });
    const log = await opened(store);
    const run = await readRun(log, log.study.results.get('majority').get(0));
    expect(new Set(seeds).size).toBe(3);
    expect(run).toMatchObject({ finalPhase: 0, grade: { answer: '7' }, initialText: 'It is 9.' });
    expect(tokenCost(run)).toBe(24);
    const { study } = await regrade(log, store, 'again');
    expect(figures(study, 'majority')).toEqual([[true, false, 24, false]]);
  });

  it('give each of many turns a signal of its own, so that Node warns of no leak', async () => {
    const signals = new Set();
    const many = {
      run: async (session) => ({ last: (await Promise.all([1, 2, 3].map(() => session.ask())))[0] }),
    };
    const script = { reply: (_prompt, _context, options) => `It is ${signals.add(options.signal).size}.` };
    await runOne(labWith({ methods: { many } }, { method: 'many' }, script));
    expect(signals.size).toBe(4);
  });

  it('read a signal from the likeliest tokens', async () => {
    const { phases } = await runOne(labWith(signal));
    expect(phases[0].tokens[4].signals.tail).toBeCloseTo(1 - 2 * Math.exp(-3), 9);
  });

  it('grade live and in a regrade alike', async () => {
    const script = { reply: (prompt) => (prompt.includes('#0#') ? 'It is 7.2.' : 'It is 8.') };
    const lab = labWith(grader, { grading: 'near' }, script);
    const live = await scriptedStudy(methodsDesign(lab.settings, ['vanilla']), { lab });
    const plain = scriptedLab(script);
    const { store, study } = await scriptedStudy(methodsDesign(plain.settings, ['vanilla']), { lab: plain });
    const again = await regrade(await opened(store), store, 'again', {
      grading: 'near',
      plugins: lab.plugins,
    });
    const right = (each) => figures(each, 'vanilla').filter(([correct]) => correct).length;
    expect([study, live.study, again.study].map(right)).toEqual([0, 1, 1]);
    expect(table((await opened(store, 'again')).study, 'results').caption).toContain('graded by near');
  });
});

describe('a faulty plug-in', () => {
  const run = async (session) => ({ last: await session.ask() });

  it.each([
    [undefined, /plug-in mine.mjs, which should be \{ methods, signals, graders \}/],
    [{ method: { mine: { run } } }, /Unrecognized key: "method"/],
    [{ methods: { mine: {} } }, /methods.mine.run: expected a function/],
    [{ methods: { mine: { run, traits: { baseline: true } } } }, /methods.mine.traits/],
    [{}, /mine.mjs has no method, signal or grader/],
    [{ methods: { wait: { run } } }, /method "wait" of the plug-in mine.mjs takes the name of a built-in/],
    [{ signals: { entropy: { read: () => 0 } } }, /signal "entropy" .* built-in/],
    [{ graders: { text: { grade: () => 0 } } }, /grader "text" .* built-in/],
    [{ methods: { 'a,b': { run } } }, /needs a name of/],
    [{ signals: { text: { read: () => 0 } } }, /reserved/],
    [{ methods: { mine: { run, ungated: 'nothing' } } }, /No method is named "nothing"/],
  ])('is refused when it loads: %j', (plugin, message) => {
    expect(() => load(plugin)).toThrow(message);
  });

  it('may not take another plug-in’s name', () => {
    const sources = ['a.mjs', 'b.mjs'].map((file) => ({
      file,
      hash: file,
      plugin: { methods: { mine: { run } } },
    }));
    expect(() => joinPlugins(sources)).toThrow(/"mine" of the plug-in b.mjs takes the name of one in a.mjs/);
  });

  const method = (def) => [{ methods: { mine: def } }, { method: 'mine' }];
  const reads = (read) => [{ signals: { mine: { read } } }, {}];
  const grades = (grade) => [{ graders: { mine: { grade } } }, { grading: 'mine' }];
  const boom = () => {
    throw new Error('boom');
  };

  it.each([
    [method({ run: boom }), /failed: boom/],
    [method({ run: async () => 'text' }), /must return \{ last \}/],
    [method({ run: (session) => session.ask() }), /must return \{ last \}/],
    [method({ run: async (session) => ({ last: session.ask() }) }), /Await each of them/],
    [method({ run: async (session) => ({ last: await session.followUp('text') }) }), /must follow up a turn/],
    [method({ run: async (session) => ({ last: await session.ask({ temperature: 1 }) }) }), /session.ask/],
    [method({ run: (session) => session.gate(session.critique) }), /without the trait gated/],
    [method({ run: async (session) => ({ last: await session.steer() }) }), /without the trait steers/],
    [method({ traits: { gated: true }, run }), /must call session.gate first/],
    [
      method({ traits: { gated: true }, run: (session) => session.gate(async () => 'text') }),
      /must give the gate a turn/,
    ],
    [reads(boom), /failed: boom/],
    [reads(() => NaN), /finite number, and returned NaN/],
    [reads(async () => 1), /returned a promise/],
    [grades(boom), /failed: boom/],
    [grades(() => true), /must return \{ answer, correct \}/],
    [grades(() => ({ answer: 7, correct: true })), /no option's index/],
  ])('is named when it runs: %#', async ([plugin, given], message) => {
    const { error } = await runOne(labWith(plugin, given));
    expect(error.code).toBe('plugin-failed');
    expect(error.message).toMatch(/^The \w+ "mine" of the plug-in mine.mjs /);
    expect(error.message).toMatch(message);
  });

  it('stops a job whose log keeps what was finished, resumes unchanged, and lends our runs to its next version', async () => {
    let fails = true;
    const flaky = {
      methods: {
        mine: { run: (session) => (fails && session.question.id === 'q5' ? boom() : run(session)) },
      },
    };
    const store = memoryStore();
    const job = (lab, path = 'log', options = {}) =>
      scriptedStudy(methodsDesign(lab.settings, ['vanilla', 'mine']), {
        lab,
        store,
        path,
        options: { concurrency: 1, ...options },
      });
    const sizes = (study) => [...study.results.values()].map(({ size }) => size);
    await expect(job(labWith(flaky))).rejects.toMatchObject({ code: 'plugin-failed' });
    expect(sizes((await opened(store)).study)).toEqual([6, 5]);

    fails = false;
    const edited = labWith(flaky, {}, { reply }, 'def456');
    await expect(job(edited)).rejects.toThrow(/plugins.method mine is "abc123" .* "def456"/);
    const notes = [];
    await job(edited, 'next', { reuse: [await store.open('log')], onNote: (note) => notes.push(note) });
    expect(notes).toEqual(['Took 6 runs from log.']);
    expect(sizes((await job(labWith(flaky))).study)).toEqual([12, 12]);
  });

  it('leaves no trace in a job that does not use it', async () => {
    const lab = labWith(methods);
    const { study } = await scriptedStudy(methodsDesign(lab.settings, ['vanilla']), { lab });
    expect(study.header.settings).toEqual(scriptedLab().settings);
  });
});
