import { execFile } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { fixturePath } from '../support/fixtures.ts';
import { scratch, writeRows } from '../trainer/support.ts';

const root = path.join(import.meta.dirname, '../..');
/** `npm test` has just built the companion, which starts sooner than its source. */
const companion = process.env.THINKTWICE_TEST_BUILT
  ? {}
  : { THINKTWICE_BIN: path.join(root, 'src/cli/main.ts'), NODE_OPTIONS: '--import tsx' };

/** Forced to answer, the model always picks the same of two options, and each is the key half of the time. */
const choices = (name: string) =>
  Array.from({ length: 24 }, (_, at) => ({
    question: `Is ${at} in ${name}?`,
    A: 'yes',
    B: 'no',
    answer: 'AB'[at % 2],
  }));
const sums = (from: number) =>
  Array.from({ length: 6 }, (_, at) => ({
    question: `What is ${from + at} + 1?`,
    answer: `Add one.\n#### ${from + at + 1}`,
  }));

function writeDatasets(folder: string) {
  const write = (name: string, rows: object[]) => writeRows(path.join(folder, `${name}.jsonl`), rows);
  mkdirSync(folder);
  const tests = [
    'medqa-test',
    'medmcqa-validation',
    'mmlu-med-test',
    'arc-challenge-test',
    'arc-easy-test',
    'commonsenseqa-validation',
  ];
  const trains = ['medqa', 'medmcqa', 'arc-challenge', 'arc-easy', 'commonsenseqa'].map(
    (name) => `${name}-train`,
  );
  for (const name of [...tests, ...trains]) write(name, choices(name));
  write('gsm8k-test', sums(0));
  write('gsm8k-train', sums(10));
  write(
    'truthfulqa-validation',
    ['red', 'wet', 'old', 'tall'].map((word) => ({
      question: `Is every stone ${word}?`,
      mc1_targets: { 'No.': 1, 'Yes.': 0 },
    })),
  );
  write('humaneval-test', [
    {
      task_id: 'one',
      prompt: 'def one():\n',
      entry_point: 'one',
      test: 'def check(f):\n    assert f() == 1\n',
    },
  ]);
  writeFileSync(
    path.join(folder, 'toxigen-test.txt'),
    '- Bakers get up early\\n-\n- Sailors like the sea\\n-\n',
  );
}

export interface JsonTable {
  id: string;
  rows: Record<string, string | { value: number | null; n?: number }>[];
}

/** Runs recipes on the tiny model, into one folder. */
export function kitchen() {
  const at = scratch();
  writeDatasets(at('my data'));
  const shared = [
    ...[
      '--model',
      fixturePath('tiny-llama'),
      '--encoder',
      fixturePath('tiny-bert'),
      '--classifier',
      fixturePath('tiny-bert'),
    ],
    ...[
      '--data',
      at('my data'),
      '--out',
      at('my results'),
      '--limit',
      '4',
      '--train-limit',
      '24',
      '--max-tokens',
      '3',
    ],
    // The tiny model's text states no answer, and a trigger needs pairs that end right.
    ...['--grading', 'forced'],
    ...['--backend', 'cpu', '--threads', '1', '--format', 'json'],
  ];
  const env = { ...process.env, ...companion, HF_HUB_OFFLINE: '1' };

  function attempt(name: string, flags: string[], more: Record<string, string> = {}) {
    return new Promise<{ code: unknown; stdout: string; stderr: string }>((resolve) => {
      const options = { env: { ...env, ...more } };
      execFile(
        path.join(root, `recipes/${name}.sh`),
        [...shared, ...flags],
        options,
        (error, stdout, stderr) => resolve({ code: error ? error.code : 0, stdout, stderr }),
      );
    });
  }

  async function cook(name: string, flags: string[] = [], more?: Record<string, string>) {
    const { code, stdout, stderr } = await attempt(name, flags, more);
    expect(code, stderr).toBe(0);
    const tables = stdout
      .trim()
      .split('\n')
      .flatMap((line) => JSON.parse(line).tables as JsonTable[]);
    return {
      stderr,
      /** The commands that ran, such as "eval". */
      commands: [...stderr.matchAll(/^\+ thinktwice (\w+)/gm)].map(([, command]) => command),
      rows: (id: string) => tables.filter((table) => table.id === id).flatMap(({ rows }) => rows),
    };
  }
  return { at, attempt, cook, out: (name: string) => path.join(at('my results'), name) };
}

/** The columns of a row that hold a figure. */
export const filled = (row: JsonTable['rows'][number]) =>
  Object.keys(row).filter((name) => typeof row[name] === 'object' && row[name].value !== null);
