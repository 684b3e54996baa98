import { messageOf, UserError } from '../../core/errors.ts';
import { isRecord, quoted } from '../../core/values.ts';
import { checkColumnCount, checkRowCount, type Row, type Table } from './table.ts';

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

/** Whether a value is a turn of a chat, as OpenAI or ShareGPT writes one. */
export const isTurn = (value: unknown): value is Record<string, unknown> =>
  isRecord(value) && (('role' in value && 'content' in value) || ('from' in value && 'value' in value));

function jsonLines(name: string, text: string): { place: string; value: unknown }[] {
  const values = [];
  for (const [index, line] of text.split('\n').entries()) {
    const value = parseJsonLine(name, line, index + 1);
    if (value !== undefined) checkRowCount(name, values.push({ place: `line ${index + 1}`, value }));
  }
  return values;
}

/** The field of a document that holds its list of rows. Undefined where the document is itself one row. */
function listField(name: string, document: Record<string, unknown>): string | undefined {
  const fields = Object.keys(document);
  if (fields.some((field) => /^(question|problem|vars)$/i.test(field))) return undefined;
  const lists = fields.filter((field) => {
    const first: unknown = Array.isArray(document[field]) && document[field][0];
    return isRecord(first) && !isTurn(first) && !/^(choices|options|answers)$/i.test(field);
  });
  if (lists.length > 1) {
    throw new UserError(
      'bad-input',
      `${name} holds several lists (${lists.map(quoted).join(', ')}). Save the one to read as a file of its own.`,
    );
  }
  return lists[0];
}

/** The records of a JSON document: an array, records by id, or pandas' columns. */
function recordsIn(name: string, value: unknown): unknown[] {
  if (!isRecord(value)) return Array.isArray(value) ? value : [value];
  const entries = Object.entries(value);
  const isNumbered = (item: unknown): item is Record<string, unknown> =>
    typeof item === 'object' &&
    item !== null &&
    !Object.values(item).some(isTurn) &&
    Object.keys(item).every((key) => /^\d+$/.test(key));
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
  const fields = isRecord(document) ? document : {};
  const list = listField(name, fields);
  const records = recordsIn(name, list === undefined ? document : fields[list]);
  checkRowCount(name, records.length);
  const rows = records.map((record, index) =>
    jsonRow(name, `row ${index + 1}`, typeof record === 'string' ? { question: record } : record),
  );
  const beside = list === undefined ? [] : Object.entries(fields).filter(([field]) => field !== list);
  return { ...tableOfRows(name, 'JSON', rows), shared: Object.fromEntries(beside) };
}
