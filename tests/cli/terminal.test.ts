import fs from 'node:fs';
import path from 'node:path';
import { Writable } from 'node:stream';
import { expect, test } from 'vitest';
import { writeStyled } from '../../src/cli/terminal.ts';
import { methodsDesign } from '../../src/eval/plans.ts';
import { reportFigures } from '../../src/report/figures/figures.ts';
import { exportReport, FORMATS } from '../../src/report/export.ts';
import { toCsv } from '../../src/report/table-files.ts';
import { runsCsv } from '../../src/report/tidy.ts';
import { buildReport } from '../../src/report/report.ts';
import { readText } from '../../src/io/source.ts';
import { scratch } from '../io/hub-fixture.ts';
import { cli } from '../support/cli.ts';
import { numberedQuestions, reply, scriptedLab, scriptedStudy } from '../support/scripted-study.ts';

/** A colour, a window title, a C1 sequence, a backspace, a return, DEL, and two bidi controls. */
const HOSTILE = 'a\x1b[31m\x1b]0;b\x07\x9b2J\b\rc\x7f\u202Ed\u2066\\';
const CONTROL = /[^\P{Cc}\n\t]|[\u202A-\u202E\u2066-\u2069]/u;

const questions = numberedQuestions(12).map((each) => ({
  ...each,
  id: each.id + HOSTILE,
  question: each.question + HOSTILE,
}));
const lab = scriptedLab({ info: { name: HOSTILE }, reply });
const design = methodsDesign(lab.settings, ['vanilla', 'wait']);
const { store, study } = await scriptedStudy(
  design,
  { lab },
  { label: HOSTILE, dataset: { name: HOSTILE, questions } },
);

async function hostileFiles() {
  const [log, data] = ['log', 'data'].map((name) => path.join(scratch(), `${name}${HOSTILE}.jsonl`));
  fs.writeFileSync(log!, await readText((await store.open('log'))!));
  fs.writeFileSync(data!, JSON.stringify({ id: HOSTILE, question: HOSTILE, answer: 'x', [HOSTILE]: 1 }));
  return { LOG: log!, DATA: data!, ABSENT: `./${HOSTILE}`, FLAG: `--${HOSTILE}` };
}

test.each([
  ['data DATA', 0],
  ['cases LOG', 0],
  ['report LOG LOG --format runs', 0],
  ['report ABSENT', 2],
  ['report DATA', 2],
  ['report LOG FLAG', 2],
])('%s prints no control character', async (line, status) => {
  const files: Record<string, string> = await hostileFiles();
  const { code, stdout, stderr } = await cli(line.split(' ').map((word) => files[word] ?? word));
  expect(code, stderr).toBe(status);
  expect(stdout + stderr).toContain('[31m');
  expect(stdout + stderr).not.toMatch(CONTROL);
});

test('JSON holds no control character, and reads back whole', async () => {
  const { LOG, DATA } = await hostileFiles();
  const [data, report] = [await cli(['data', DATA, '--json']), await cli(['report', LOG, '--json'])];
  expect(data.stdout + report.stdout).not.toMatch(CONTROL);
  expect(JSON.parse(data.stdout).id).toBe(HOSTILE);
  expect(JSON.parse(report.stdout).studies[0]).toMatchObject({ label: HOSTILE, files: [LOG] });
});

test('no export holds a control character', () => {
  const report = buildReport([study, study]);
  const tables = FORMATS.filter((format) => format !== 'json').map((format) => exportReport(report, format));
  const figures = reportFigures(report).flatMap(({ svg, data }) => [svg, toCsv(data)]);
  for (const text of [...tables, ...figures, runsCsv(report)]) expect(text).not.toMatch(CONTROL);
  expect(toCsv([{ 'a\x1b': '\r=1', b: -1 }])).toBe('a\uFFFD,b\n"\'=1",-1\n');
});

test('our own colours go around the guard', () => {
  let written = '';
  const stream = new Writable({ write: (bytes, _, done) => ((written += bytes), done()) });
  stream.write = () => expect.unreachable();
  writeStyled(stream as typeof process.stdout, '\x1b[1mDraft');
  expect(written).toBe('\x1b[1mDraft');
});
