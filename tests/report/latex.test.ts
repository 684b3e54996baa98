import { range } from 'd3-array';
import { expect, test } from 'vitest';
import { methodsDesign } from '../../src/eval/plans.ts';
import { escapeLatex } from '../../src/report/escape.ts';
import { exportReport } from '../../src/report/export.ts';
import { buildReport } from '../../src/report/report.ts';
import { numberedQuestions, scriptedLab, scriptedStudy } from '../support/scripted-study.ts';

async function latexWith(...names: string[]): Promise<string> {
  const design = methodsDesign(scriptedLab().settings, ['vanilla', 'always']);
  const logs = names.map((name) =>
    scriptedStudy(design, {}, { dataset: { name, questions: numberedQuestions(12) }, label: name }),
  );
  return exportReport(buildReport((await Promise.all(logs)).map(({ study }) => study)), 'latex');
}

test.each([
  ['日本.jsonl', '{\\scriptsize[U+65E5 672C]}.jsonl'],
  ['a🙂', 'a{\\scriptsize[U+1F642]}'],
  ['café Ñí', "caf\\'{e} \\~{N}\\'{\\i}"],
  ['cafe\u0301', "caf\\'{e}"],
  ['Łódź', "\\L{}\\'{o}d\\'{z}"],
  ['ę', 'e\\makebox[0pt][r]{\\reflectbox{\\c{}}}'],
  ['ếệ', '$\\acute{\\mbox{\\^{e}}}$\\d{\\^{e}}'],
  ['Жук', '\\textsl{\\v{Z}}\\textsl{u}\\textsl{k}'],
  ['Δάο', '$\\Delta$$\\acute{\\alpha}$$o$'],
  ['“a” ‘b’ "c"', "{``}a{''} {`}b{'} \\texttt{\"}c\\texttt{\"}"],
  ['a--b', 'a-{}-b'],
])('%s is written as %s', (name, latex) => {
  expect(escapeLatex(name)).toBe(latex);
});

test('every character becomes ASCII, and no two become the same', () => {
  const characters = new Set(
    [...range(0x21, 0x3100), ...range(0x1f600, 0x1f650)]
      .map((code) => String.fromCodePoint(code).normalize('NFC'))
      .filter((character) => !/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/u.test(character)),
  );
  const written = [...characters].map(escapeLatex);
  expect(written.filter((latex) => /[^ -~]|undefined/.test(latex))).toEqual([]);
  expect(new Set(written).size).toBe(characters.size);
});

test('a table is ASCII, but for comments that give the characters of its code points', async () => {
  const lines = (await latexWith('算数', 'тест')).split('\n');
  expect(new Set(lines.filter((line) => /[^ -~]/.test(line)))).toEqual(new Set(['% [U+7B97 6570] is 算数']));
  expect(lines.join('\n')).toContain("{``}Before{''}");
});

test('long names are not set as one line, which TeX could not measure', async () => {
  const latex = await latexWith('算'.repeat(1000), 'sums');
  expect(latex).toContain('\\caption{Results.}\n  {\\raggedright scripted');
  expect(latex).toContain('\\parbox[t]{20em}{\\raggedright scripted ({\\scriptsize[U+7B97');
  expect(await latexWith('sums')).toContain('\\caption{Results. scripted');
});
