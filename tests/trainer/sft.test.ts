/** All of `train sft` that needs no Python. */
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { Command } from 'commander';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { registerSft } from '../../src/cli/commands/train.ts';
import { bytesSource } from '../../src/io/source.ts';
import { pose } from '../../src/prompting/pose.ts';
import { NO_LOSS, type TraceLayout } from '../../src/prompting/trace.ts';
import { traceKey } from '../../src/retrace/format.ts';
import { newReview } from '../../src/retrace/review.ts';
import { bareQuestion, questionExample, traceExample } from '../../src/training/examples.ts';
import { readTrainingLog } from '../../src/training/log.ts';
import { ensurePython, LOCK_FILE } from '../../src/training/python.ts';
import { resolveSftSettings, sftArguments, sftCommandLine } from '../../src/training/settings.ts';
import { type SftOptions, trainSft } from '../../src/training/sft.ts';
import { fixturePath } from '../support/fixtures.ts';
import { render, scriptedChat } from '../support/scripted-engine.ts';
import { scratch, sumTraces, writeRows } from './support.ts';

const at = scratch();
afterEach(() => void vi.unstubAllEnvs());

describe('examples', () => {
  const tutor = { chat: scriptedChat, system: null };
  const END = render([scriptedChat.endOfTurn]);
  const learned = ({ labels }: TraceLayout) => render(labels.filter((label) => label !== NO_LOSS));
  const [trace] = sumTraces(1);
  const settings = resolveSftSettings({});
  const question = {
    id: '',
    kind: 'choice' as const,
    question: 'Which?',
    choices: ['red', 'blue'],
    answer: 1,
  };

  test('loss falls on each part with its marker and end token, never on the question', () => {
    const expected = `[THOUGHT]It is 1.${END}[CRITIQUE]I added one.${END}[ANSWER]2.${END}`;
    expect(learned(traceExample(tutor, trace, settings))).toBe(expected);
  });

  test('an answer alone has no marker, draft or critique', () => {
    const example = traceExample(tutor, trace, { ...settings, target: 'answer' });
    expect(learned(example)).toBe(`2.${END}`);
    expect(example.ids).toEqual([
      ...scriptedChat.prompt([{ role: 'user', content: trace.question }]),
      ...scriptedChat.encode('2.'),
      scriptedChat.endOfTurn,
    ]);
  });

  test('a share of training drafts is halted, and the halt is not learned as an end', () => {
    const cut = sumTraces(400).flatMap((each) => {
      const draft = learned(traceExample(tutor, each, { ...settings, cutDrafts: 0.25 })).match(
        /\](.*?)\[CRIT/s,
      )![1];
      return draft === each.draft + END ? [] : [{ ...each, kept: draft }];
    });
    expect(cut.length / 300).toBeCloseTo(0.25, 1);
    for (const { split, draft, kept } of cut) {
      expect(split).toBe('train');
      expect(draft.slice(0, -1).startsWith(kept) && kept !== '').toBe(true);
    }
  });

  test.each(['shown', 'hidden'] as const)(
    'a question is put as evaluation puts it, options %s',
    (options) => {
      const wording = { prompts: {}, options };
      const example = questionExample(tutor, question, wording)!;
      expect(render(example.ids)).toContain(pose(question, wording).task);
      expect(learned(example)).toBe(
        `${options === 'shown' ? '[ANSWER] (B) [/ANSWER]' : 'So the answer is: blue'}${END}`,
      );
      expect(bareQuestion(pose(question, wording).task)).toBe('Which?');
    },
  );
});

describe('settings', () => {
  test("the paper's preset is its Table 4, without our additions", () => {
    expect(resolveSftSettings({}, 'paper')).toMatchObject({
      ...{ learningRate: 2e-5, batch: 128, weightDecay: 0.01, beta1: 0.9, beta2: 0.95 },
      ...{ maxLength: 2048, warmup: 300, epochs: 3, cutDrafts: 0 },
    });
  });

  test('the command that the page shows gives back every setting', () => {
    const settings = resolveSftSettings({
      ...{ rank: 2, loraAlpha: 0.5, modules: ['q_proj', 'v_proj'], maxLength: 99, cutDrafts: 0.3, seed: 5 },
      ...{ learningRate: 1e-7, batch: 3, epochs: 1, warmup: 0, weightDecay: 0, beta1: 0.5, beta2: 0.6 },
    });
    const train = new Command();
    registerSft(train);
    const [sft] = train.commands;
    sft.parseOptions(sftArguments({ data: 'r', out: 'o', model: 'm', preset: 'paper', settings }).slice(2));
    expect(resolveSftSettings(sft.opts(), sft.opts().preset)).toEqual(settings);
  });

  test('a file name stays one word in the shell', () => {
    expect(
      sftCommandLine({ data: "-it's $(x).jsonl", out: 'o', model: 'a/b', settings: { full: true, rank: 2 } }),
    ).toBe("thinktwice train sft './-it'\\''s $(x).jsonl' --out o --model a/b --full");
  });
});

test("a log's curves drop what a resume did again, and a torn last line", async () => {
  const data = { name: 'r', hash: '0', train: 1, heldOut: 1, tooLong: 0 };
  const header = { program: 'sft', model: { name: 'm', revision: '1' }, data, settings: {}, parts: [] };
  const start = (step: number) => ({
    event: 'start',
    step,
    steps: 9,
    device: 'CPU',
    precision: 'f32',
    processes: 1,
  });
  const step = (step: number, loss: number) => ({ event: 'step', step, loss, parts: {}, learningRate: 1 });
  const lines = [
    { kind: 'thinktwice-training', version: 1, ...header },
    start(0),
    step(1, 5),
    step(2, 4),
    start(1),
    step(2, 3),
  ];
  const text = `${lines.map((line) => JSON.stringify(line)).join('\n')}\n{"event":"st`;
  const { train, finished } = await readTrainingLog(bytesSource('log', new TextEncoder().encode(text)));
  expect([train.map(({ loss }) => loss), finished]).toEqual([[5, 3], false]);
});

describe('before Python starts', () => {
  /** Every job ends, at the latest, at an interpreter that is not there. */
  async function attempt(rows: object[], flags: Partial<SftOptions> = {}) {
    vi.stubEnv('THINKTWICE_PYTHON', at('no-python'));
    const said = vi.fn();
    const given = { model: fixturePath('tiny-llama'), out: at('out'), ...flags };
    const error = await trainSft(writeRows(at('rows.jsonl'), rows), given, {
      signal: new AbortController().signal,
      onNote: said,
    }).catch((e) => e);
    expect(error.name, error.stack).toBe('UserError');
    expect(existsSync(at('out'))).toBe(false);
    return [...said.mock.calls, error.message].join('\n');
  }
  const traces = sumTraces(8);

  test('over-long and rejected traces are counted and left out', async () => {
    const review = { ...newReview('rows'), verdicts: { [traceKey(traces[0])]: 'reject' } };
    writeFileSync(at('review.json'), JSON.stringify(review));
    const long = { ...traces[1], draft: 'Again. '.repeat(300) };
    const said = await attempt([...traces, long], { maxLength: 400, review: at('review.json') });
    expect(said).toContain('the review rejects 1 trace');
    expect(said).toContain('5 examples to train on, 2 held out, 1 skipped for being over 400 tokens');
    expect(said).toMatch(/THINKTWICE_PYTHON is .*no-python, which is not Python/);
  });

  test.each([
    [traces, { maxLength: 5 }, /8 skipped .* raise --max-length/],
    [traces, { target: 'answer', cutDrafts: 0.5 }, /--cut-drafts needs --target trace/],
    [traces, { full: true, rank: 4 }, /leave out --rank/],
    [traces, { beta2: 1 }, /beta2/],
    [traces, { machineRank: 1 }, /needs --accelerate-config/],
    [[{ question: 'What is 1 + 1?', answer: 2 }], {}, /no draft.* add --target answer/],
    [[...traces, { question: 'Why?' }], {}, /line 9.* no draft/],
  ] as [object[], Partial<SftOptions>, RegExp][])('a mistake is named (%#)', async (rows, flags, message) => {
    expect(await attempt(rows, flags)).toMatch(message);
  });

  test.each(['notes.txt', 'training.jsonl'])(
    'a folder that holds a foreign %s is left as it is',
    async (file) => {
      const out = at(`with-${file}`);
      mkdirSync(out);
      writeFileSync(`${out}/${file}`, 'mine\n');
      expect(await attempt(traces, { out })).toMatch(/is not empty|is not a training log/);
      expect([readdirSync(out), readFileSync(`${out}/${file}`, 'utf8')]).toEqual([[file], 'mine\n']);
    },
  );
});

describe('setting up Python', () => {
  function machineWith(name: string, uv?: string) {
    mkdirSync(at(name));
    if (uv) {
      writeFileSync(at(`${name}/uv`), `#!/bin/sh\n${uv}`);
      chmodSync(at(`${name}/uv`), 0o755);
    }
    for (const variable of ['PATH', 'THINKTWICE_CACHE']) vi.stubEnv(variable, at(name));
    vi.stubEnv('THINKTWICE_PYTHON', '');
  }

  test('without Python, the message says what to install', async () => {
    machineWith('bare');
    await expect(ensurePython()).rejects.toThrow(/Training needs Python.*Install uv.*THINKTWICE_PYTHON/);
  });

  test('an install that failed says why, and is not taken for a finished one', async () => {
    const venv = '/bin/mkdir -p "$4/bin"; : > "$4/bin/python"';
    machineWith('offline', `case $1 in venv) ${venv};; pip) echo "no route to the index" >&2; exit 1;; esac`);
    await expect(ensurePython()).rejects.toThrow(/no route to the index/);
    await expect(ensurePython()).rejects.toThrow(/no route to the index/);
  });

  test('the lock pins and hashes every package, and names no index', () => {
    const entries = readFileSync(LOCK_FILE, 'utf8')
      .trim()
      .split(/\n(?! )/);
    expect(entries.length).toBeGreaterThan(7);
    for (const entry of entries)
      expect(entry).toMatch(/^[\w-]+==[^/\n]+(\n +--hash=sha256:[0-9a-f]{64}( \\)?)+$/);
  });
});
