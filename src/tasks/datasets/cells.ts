/** What a cell holds: text, a list, or a passage in pieces. */
import { isRecord, quoted } from '../../core/values.ts';
import { UNCOMPUTED } from '../rows/table.ts';
import { BadRow } from './dataset.ts';

export function isBlank(value: unknown): boolean {
  if (typeof value === 'string') return !/\S/.test(value);
  return value === null || value === undefined || (Array.isArray(value) && value.length === 0);
}

/** Counts no further than a long paragraph. */
export const wordCount = (text: string): number => text.slice(0, 1000).match(/\S+/g)?.length ?? 0;

export function cellText(value: unknown): string {
  if (value === null || value === undefined) return '';
  if (typeof value === 'object') throw new BadRow(`expected text, and found ${quoted(value)}`);
  if (value === UNCOMPUTED)
    throw new BadRow('a formula in it has no saved value, until a spreadsheet opens and saves the file');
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

const TEXT_FIELD = /^(title|texts?|contexts?|sentences|(passage|paragraph)(s|_text)?|content|body)$/i;

function paragraphsIn(value: unknown, depth: number): string[] {
  if (depth > 4 || (!Array.isArray(value) && !isRecord(value))) return [cellText(value)];
  const fields = Object.entries(value).filter(([field]) => Array.isArray(value) || TEXT_FIELD.test(field));
  if (fields.length === 0 && isRecord(value)) return [JSON.stringify(value)];
  const lists = fields.map(([, item]) => item);
  // The Hub stores a list of records as a record of lists, which are read across.
  const isTransposed = isRecord(value) && lists.every(Array.isArray);
  const items = isTransposed ? lists[0]!.map((_, index) => lists.map((list) => list[index])) : lists;
  return items.flatMap((item) => paragraphsIn(item, depth + 1));
}

/** A passage, also where it is a list of paragraphs, or of records with a title and a text. */
export const passageText = (value: unknown): string => paragraphsIn(value, 0).filter(Boolean).join('\n');
