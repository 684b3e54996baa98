import { messageOf, UserError } from '../../core/errors.ts';
import { isRecord } from '../../core/values.ts';
import { checkColumnCount, checkRowCount, quoted, type Row, type Table } from './table.ts';

export function looksLikeJson(text: string): boolean {
  return /^\s*(?:\/\/.*\s*)?(?:\{\s*["'}]|\[\s*(?:[{[\]]|".*"\s*[,\]]))/.test(text.slice(0, 10_000));
}

/** Undefined for a blank line. */
export function parseJsonLine(name: string, line: string, number: number): unknown {
  const text = line.trim();
  try {
    return text === '' ? undefined : JSON.parse(text);
  } catch (error) {
    throw new UserError('damaged-file', `${name}, line ${number}: not valid JSON (${messageOf(error)}).`);
  }
}

export function jsonRow(name: string, place: string, value: unknown): Row {
  if (isRecord(value)) return { place, cells: value };
  throw new UserError(
    'bad-input',
    `${name}, ${place}: expected an object with named fields, and found ${quoted(value)}.`,
  );
}

function jsonLines(name: string, text: string): { place: string; value: unknown }[] {
  const values = [];
  for (const [index, line] of text.split('\n').entries()) {
    const value = parseJsonLine(name, line, index + 1);
    if (value !== undefined) checkRowCount(name, values.push({ place: `line ${index + 1}`, value }));
  }
  return values;
}

/** The records of a JSON document: an array, an array under one key, records by id, or pandas' columns. */
function recordsIn(name: string, value: unknown): unknown[] {
  if (!isRecord(value)) return Array.isArray(value) ? value : [value];
  const entries = Object.entries(value);
  const isNumbered = (item: unknown): item is Record<string, unknown> =>
    typeof item === 'object' && item !== null && Object.keys(item).every((key) => /^\d+$/.test(key));
  const lists = entries.filter(
    ([key, item]) => Array.isArray(item) && isRecord(item[0]) && !/^(choices|options|answers)$/i.test(key),
  );
  if (lists.length > 1) {
    throw new UserError(
      'bad-input',
      `${name} holds several lists (${lists.map(([key]) => quoted(key)).join(', ')}). Save the one to read as a file of its own.`,
    );
  }
  if (lists.length === 1) return lists[0]![1] as unknown[];
  if (entries.length > 0 && entries.every(([, item]) => isNumbered(item))) {
    checkColumnCount(name, entries.length);
    const columns = entries as [string, Record<string, unknown>][];
    const keys = new Set(columns.flatMap(([, cells]) => Object.keys(cells)));
    checkRowCount(name, keys.size);
    return [...keys].map((key) => Object.fromEntries(columns.map(([column, cells]) => [column, cells[key]])));
  }
  const isById = entries.length > 0 && entries.every(([, item]) => isRecord(item));
  return isById ? entries.map(([id, item]) => ({ id, ...(item as object) })) : [value];
}

export function tableOfRows(name: string, format: string, rows: Row[]): Table {
  const columns = new Set<string>();
  for (const { cells } of rows) {
    for (const column of Object.keys(cells)) columns.add(column);
    checkColumnCount(name, columns.size);
  }
  return { format, columns: [...columns], named: true, rows, notes: [] };
}

export function jsonTable(name: string, text: string): Table {
  let document: unknown;
  try {
    document = JSON.parse(text);
  } catch (error) {
    if (!/^\s*\{.*\S/.test(text.slice(0, 10_000))) {
      const position = /position (\d+)/.exec(messageOf(error))?.[1];
      const place = position ? `, line ${text.slice(0, Number(position)).split('\n').length}` : '';
      throw new UserError('damaged-file', `${name}${place}: not valid JSON (${messageOf(error)}).`);
    }
    const rows = jsonLines(name, text).map(({ place, value }) => jsonRow(name, place, value));
    return tableOfRows(name, 'JSONL', rows);
  }
  const records = recordsIn(name, document);
  checkRowCount(name, records.length);
  const rows = records.map((record, index) =>
    jsonRow(name, `row ${index + 1}`, typeof record === 'string' ? { question: record } : record),
  );
  return tableOfRows(name, 'JSON', rows);
}
