import { choiceLetter } from '../../core/question.ts';
import { isRecord } from '../../core/values.ts';
import { quoted } from '../rows/table.ts';
import { BadRow } from './dataset.ts';

export interface Option {
  text: string;
  /** Its place in the row, which counts empty options too. */
  position: number;
  /** What the file calls it, if anything: "B", "2". */
  label?: string;
}

export function cellText(value: unknown): string {
  if (value === null || value === undefined) return '';
  if (typeof value === 'object') throw new BadRow(`expected text, and found ${quoted(value)}`);
  return String(value).replaceAll('\0', '').normalize('NFC').trim();
}

const PYTHON_TOKEN =
  /'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|-?\d+(?:\.\d+)?|[[\]{}:]|array\(|dtype=\w+\)|[,\s]+|[^]/g;
const ESCAPES: Record<string, string> = { n: '\n', t: '\t', r: '\r' };
const LONGEST_LITERAL = 1e5;

/** Reads a list or a dict as pandas writes it into a CSV cell, NumPy's lists without commas included. */
function pythonToJson(text: string): string {
  let json = '';
  let previous = '[';
  for (const [token] of text.matchAll(PYTHON_TOKEN)) {
    if (/^(?:[,\s]|array\(|dtype=)/.test(token)) continue;
    if (!/^[[{:]$/.test(previous) && !/^[\]}:]$/.test(token)) json += ',';
    const unescape = (_: string, code: string): string =>
      code.length > 1 ? String.fromCharCode(parseInt(code.slice(1), 16)) : (ESCAPES[code] ?? code);
    json += /^['"]./s.test(token)
      ? JSON.stringify(token.slice(1, -1).replace(/\\(x[\da-f]{2}|u[\da-f]{4}|.)/g, unescape))
      : token;
    previous = token;
  }
  return json;
}

/** A cell's list or object, also where it is written as text. Any other value comes back as it is. */
export function structured(value: unknown): unknown {
  if (typeof value !== 'string' || value.length > LONGEST_LITERAL || !/^\s*[[{]/.test(value)) return value;
  for (const read of [(text: string) => text, pythonToJson]) {
    try {
      return JSON.parse(read(value));
    } catch {
      // Not in this notation.
    }
  }
  return value;
}

/** The items of a list, or of a text that the first of `separators` to occur in it divides. */
export function listIn(value: unknown, separators = ['\n', '|', ';']): string[] {
  const list = structured(value);
  if (Array.isArray(list)) return list.map(cellText);
  const text = cellText(list);
  const separator = separators.find((candidate) => text.includes(candidate));
  return separator ? text.split(separator).map(cellText) : [text];
}

const LETTERED = /^\(?([a-z])[.):] +(?=\S)/i;

function optionsOfTexts(texts: string[]): Option[] {
  const isLettered = texts.every(
    (text, index) => text === '' || LETTERED.exec(text)?.[1]?.toUpperCase() === choiceLetter(index),
  );
  return texts.map((text, position) => ({ text: isLettered ? text.replace(LETTERED, '') : text, position }));
}

function optionsInCell(cell: unknown): Option[] {
  const value = structured(cell);
  const labelled = (label: unknown, text: unknown, position: number): Option => ({
    text: cellText(text),
    position,
    label: cellText(label) || undefined,
  });
  if (Array.isArray(value) && value.every(isRecord)) {
    return value.map((item, index) => labelled(item.label ?? item.key, item.text ?? item.value, index));
  }
  if (isRecord(value)) {
    const { text, label } = value;
    if (Array.isArray(text))
      return text.map((item, index) => labelled(Array.isArray(label) ? label[index] : '', item, index));
    const labels = Object.keys(value).sort((a, b) => a.localeCompare(b, 'en', { numeric: true }));
    return labels.map((key, index) => labelled(key, value[key], index));
  }
  const inline = typeof value === 'string' && /^\s*\(?a[.)] /i.test(value) && !/[\n|]/.test(value);
  return optionsOfTexts(
    inline
      ? value
          .trim()
          .split(/[,;]? (?=\(?[b-z]\) |[B-Z]\. )/i)
          .map(cellText)
      : listIn(value, ['\n', '|', ';', ',']),
  );
}

/** The options in a row's cells: one cell with a list, or a cell for each. */
export function optionsIn(cells: unknown[]): Option[] {
  const options = cells.length === 1 ? optionsInCell(cells[0]) : optionsOfTexts(cells.map(cellText));
  return options.filter(({ text }) => text !== '');
}
