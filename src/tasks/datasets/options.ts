/** The options of a multiple-choice question, wherever a row keeps them. */
import { greatest } from 'd3-array';
import { choiceLetter } from '../../core/question.ts';
import { isRecord, quoted } from '../../core/values.ts';
import { cellText, listIn, structured } from './cells.ts';
import { BadRow } from './dataset.ts';
import { named } from './names.ts';

export interface Option {
  text: string;
  /** Its place in the row, which counts empty options too. */
  position: number;
  /** What the file calls it, if anything: "B", "2". */
  label?: string;
  /** Whether the option itself is marked as the right one. */
  isRight?: boolean;
}

/** "A)", "(a)", "A.", "A:", "[A]", "a )" and their full-width forms. "A.D." and "a.m." are words. */
const MARK = String.raw`(?:[(（[]([a-z])[)）\]]|([a-z])(?: ?[)）]|[:：、．]|\.(?![a-z]\.)))`;
// A tab after the letter keeps it: one row of MedMCQA has them, and logs know that question by its hash.
const LEADING_MARK = new RegExp(String.raw`^${MARK}[ \u00a0\u3000]*(?=\S)`, 'i');
const ANY_MARK = new RegExp(String.raw`(?<=^|[\s,;:])${MARK}|\(([A-Z])\)`, 'gi');

const letterOf = (mark: RegExpMatchArray): string => (mark[1] ?? mark[2] ?? mark[3])!;

function withoutLetters(texts: string[]): string[] {
  const isLettered = texts.every((text, index) => {
    const mark = LEADING_MARK.exec(text);
    return text === '' || (mark && letterOf(mark).toUpperCase() === choiceLetter(index));
  });
  return isLettered ? texts.map((text) => text.replace(LEADING_MARK, '')) : texts;
}

// Twice, since some rows of AQuA read "A)A)36".
const optionsOfTexts = (texts: string[]): Option[] =>
  withoutLetters(withoutLetters(texts)).map((text, position) => ({ text, position }));

/** From each of the last marks of an A, the marks of B, C and so on that follow it in the same style. */
function runsOf(marks: RegExpExecArray[]): RegExpExecArray[][] {
  const firsts = marks.filter((mark) => /a/i.test(letterOf(mark))).slice(-20);
  const runs = firsts.map((first) => {
    const run = [first];
    for (const mark of marks.filter(({ index }) => index > first.index)) {
      const letter = String.fromCharCode(letterOf(first).charCodeAt(0) + run.length);
      if (mark[0] === first[0].replace(letterOf(first), letter)) run.push(mark);
    }
    return run;
  });
  return runs.filter((run) => run.length > 1);
}

/** The options that a text letters from A, and what stands before them. */
function letteredRun(text: string): { before: string; texts: string[] } | undefined {
  const marks = [...text.matchAll(ANY_MARK)];
  const startsLine = ({ index }: RegExpExecArray): boolean =>
    /(?:^|\n)[ \t*-]*$/.test(text.slice(Math.max(0, index - 20), index));
  // A mark that starts a line is surer than "vitamin C." or "both (A) and (B)" inside one.
  const run =
    runsOf(marks.filter(startsLine)).at(-1) ?? greatest(runsOf(marks).reverse(), ({ length }) => length);
  if (!run) return undefined;
  const texts = run.map((mark, at) => text.slice(mark.index + mark[0].length, run[at + 1]?.index).trim());
  return {
    before: text.slice(0, run[0]!.index).trimEnd(),
    texts: texts.map((option) => option.replace(/(?:\n[ \t]{0,9}[*-]|[,;|])$/, '').trim()),
  };
}

const HEADING =
  /(?:^|(?<=[\n.?!]))[ \t]{0,9}(?:the |answer |possible )?(?:options|choices|answers)(?: are)?[:：]?$/i;
const LONGEST_SEARCHED = 20_000;

interface Inline {
  question: string;
  options: Option[];
}

/** "1.", "(1)" and "A -" are also sums and references, so they mark an option only where they open a line. */
const MARKED_LINE = /^[ \t]{0,9}(?:\(?(\d{1,2})[.)]|([A-Z]) [-–—]) (.+)$/;

/** Takes the closing lines of a question for options, where they count up from 1 or from A. */
function closingLines(text: string): Inline | undefined {
  const lines = text.split('\n');
  const first = lines.findLastIndex((line) => !MARKED_LINE.test(line)) + 1;
  const options = lines.slice(first).map((line, position) => {
    const [, number, letter, option] = MARKED_LINE.exec(line)!;
    return { text: option!.trim(), position, label: number ?? letter };
  });
  const countsUp = options.every(({ label }, at) => label === String(at + 1) || label === choiceLetter(at));
  if (first === 0 || options.length < 2 || !countsUp) return undefined;
  return { question: lines.slice(0, first).join('\n').trim().replace(HEADING, '').trim(), options };
}

/** Takes options off the end of a question, as BBH and Anthropic's evaluations write them. */
export function optionsInQuestion(text: string): Inline | undefined {
  const head = text.slice(0, -LONGEST_SEARCHED);
  const run = letteredRun(text.slice(head.length));
  if (!run) return closingLines(text);
  const rest = run.texts.pop()!.replace(/\s(?:answer|A)[:：]$/i, '');
  // Where other options take several lines, only a blank line ends the last.
  const ending = run.texts.some((option) => option.includes('\n')) ? '\n\n' : '\n';
  const [last = '', ...after] = rest.split(ending);
  const before = head + run.before.replace(/\n[ \t]{0,9}[*-]$/, '').replace(HEADING, '');
  const question = [before.trim(), after.join(ending).trim()].filter(Boolean).join('\n\n');
  const texts = [...run.texts, last.trim()];
  return question === '' || texts.includes('') ? undefined : { question, options: optionsOfTexts(texts) };
}

/** A comma in brackets or among the digits of "1,000" divides nothing. */
function splitAtCommas(text: string): string[] {
  const isSpaced = text.includes(', ');
  if (!isSpaced && /\d,0\d\d(?!\d)|^(?:\d{1,2},\d{3}(?:,|$)){2,}$/.test(text))
    throw new BadRow(`a comma in its options ${quoted(text)} may belong to a number: put | between options`);
  const pieces = [''];
  let depth = 0;
  for (const [token] of text.matchAll(isSpaced ? /\d(?:,\d{3}(?!\d))+|[^]/g : /[^]/g)) {
    depth += Number('([{'.includes(token)) - Number(')]}'.includes(token) && depth > 0);
    if (token === ',' && depth === 0) pieces.push('');
    else pieces[pieces.length - 1] += token;
  }
  return pieces.map(cellText);
}

/** The brackets of "P(A|B)" and "(1; 2)", and an absolute value. */
const ENCLOSED = /\([^()\n]*\)|(?<![^\s(])\|[^\s|]+\|(?=[;,]|$| \| | [^|])/g;

/** Divides at the surest separator that stands outside brackets. */
function splitOptions(text: string): string[] {
  const outside = text.replace(ENCLOSED, (span) => '_'.repeat(span.length));
  const separator = ['\n', '|', ';'].find((candidate) => outside.includes(candidate));
  if (!separator) return splitAtCommas(text);
  let end = -1;
  return outside.split(separator).map(({ length }) => cellText(text.slice(end + 1, (end += length + 1))));
}

function optionOfRecord(item: Record<string, unknown>, position: number): Option {
  const field = (...keys: string[]): unknown => item[named(Object.keys(item), keys)[0] ?? ''];
  const mark = field('correct', 'iscorrect', 'isright', 'score');
  return {
    text: cellText(field('text', 'value', 'option', 'choice', 'answer', 'content')),
    position,
    label: cellText(field('label', 'key', 'letter')) || undefined,
    isRight: /^(true|1|yes)$/i.test(String(mark)),
  };
}

function optionsInCell(cell: unknown): Option[] {
  const value = structured(cell);
  const labelled = (label: unknown, text: unknown, position: number): Option => ({
    text: cellText(text),
    position,
    label: cellText(label) || undefined,
  });
  if (Array.isArray(value) && value.every(isRecord)) return value.map(optionOfRecord);
  if (isRecord(value)) {
    const { text, label } = value;
    if (Array.isArray(text))
      return text.map((item, index) => labelled(Array.isArray(label) ? label[index] : '', item, index));
    const labels = Object.keys(value).sort((a, b) => a.localeCompare(b, 'en', { numeric: true }));
    return labels.map((key, index) => labelled(key, value[key], index));
  }
  if (typeof value !== 'string') return optionsOfTexts(listIn(value));
  const text = cellText(value);
  const run = LEADING_MARK.test(text) && text.length < LONGEST_SEARCHED ? letteredRun(text) : undefined;
  if (run?.before === '') return optionsOfTexts(run.texts);
  return optionsOfTexts(splitOptions(text));
}

/** The options in a row's cells: one cell with a list, or a cell for each. */
export function optionsIn(cells: unknown[]): Option[] {
  const options = cells.length === 1 ? optionsInCell(cells[0]) : optionsOfTexts(cells.map(cellText));
  return options.filter(({ text }) => text !== '');
}
