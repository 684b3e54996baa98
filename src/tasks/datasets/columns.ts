/** Which column of a table holds what. */
import { median } from 'd3-array';
import { UserError } from '../../core/errors.ts';
import { isRecord, quoted, someOf } from '../../core/values.ts';
import { endsInLetter } from '../rows/grid.ts';
import type { Table } from '../rows/table.ts';
import { isBlank, structured, wordCount } from './cells.ts';
import { type Columns, columnsOf, type Role, UnsettledDataset } from './dataset.ts';
import {
  inReadingOrder,
  isWrongAnswerName,
  keyOf,
  named,
  NAMES,
  optionColumns,
  PART_NAMES,
  suggestsPassage,
} from './names.ts';

const ROLES: Role[] = ['question', 'choices', 'answer', 'wrong', 'id', 'aliases', 'solution'];
export const SAMPLE_ROWS = 50;

/** `filled` are the names whose columns hold something: an empty one gives way to the next likeliest. */
function byName(names: string[], filled: string[]): Partial<Columns> {
  const found: Partial<Columns> = {};
  const options = optionColumns(names);
  const used = new Set(options);
  const take = (keys: string[]): string | undefined => {
    const [column] = named(filled, keys).filter((candidate) => !used.has(candidate));
    if (column !== undefined) used.add(column);
    return column;
  };
  for (const role of Object.keys(NAMES) as (keyof typeof NAMES)[]) {
    const isShorthand = role === 'answer' && keyOf(String(found.question)) === 'q';
    const column =
      role === 'choices' && options.length > 0
        ? options
        : take([...NAMES[role], ...(isShorthand ? ['a'] : [])]);
    if (column !== undefined) Object.assign(found, { [role]: role === 'choices' ? [column].flat() : column });
  }
  const wrong = filled.filter(isWrongAnswerName);
  return wrong.length > 0 && !found.choices ? { ...found, wrong } : found;
}

/** How many cells of a row name known columns. A header names the question, or what the user has asked for. */
export function headerScore(cells: string[], given: Partial<Columns> = {}): number {
  const asked = new Set(
    ROLES.flatMap((role) => columnsOf(given, role))
      .flatMap((name) => [name, ...name.split('+')])
      .filter((name) => !/^(column )?\d*$/.test(name))
      .map(keyOf),
  );
  const matches = cells.filter((cell) => asked.has(keyOf(cell))).length;
  if (matches === 0 && named(cells, NAMES.question).length === 0) return 0;
  const names = cells.slice(0, 100);
  const known = Object.values(byName(names, names)).flat();
  // An option can read like a name: "stem", "input".
  const isData =
    cells.some((cell) => /\S+ \S+ .*\?/.test(cell.slice(0, 200))) ||
    (known.length <= Math.max(1, cells.length / 2) &&
      (wordCount(cells[0]!) > 4 || (endsInLetter(cells) && !known.includes(cells.at(-1)!))));
  return matches === 0 && isData ? 0 : matches + known.length;
}

/** Reads the value of `--columns`: "question=Passage+Item,choices=A+B+C,answer=Key". */
export function parseColumns(text: string): Partial<Columns> {
  const columns: Partial<Columns> = {};
  for (const part of text.split(/,(?=[^,=]*=)/)) {
    const [, key = '', value = ''] = /^([^=]*)=(.*)$/s.exec(part) ?? [];
    const role = ROLES.find((name) => name === keyOf(key).replace(/^options$/, 'choices'));
    if (!role) {
      throw new UserError(
        'bad-input',
        `--columns can't use ${quoted(part)}. Write it like question=Item,choices=A+B+C,answer=Key. The roles are ${ROLES.join(', ')}.`,
      );
    }
    if (role === 'choices' || role === 'wrong')
      columns[role] = value
        .split(/[+,|]/)
        .map((name) => name.trim())
        .filter(Boolean);
    else columns[role] = value.trim();
  }
  return columns;
}

/** The value of `--columns` that makes this choice. */
export const formatColumns = (chosen: Partial<Columns>): string =>
  ROLES.map((role) => `${role}=${columnsOf(chosen, role).join('+')}`)
    .filter((part) => !part.endsWith('='))
    .join(',');

/** A file without a header: the question, any options, and the answer last. */
function byPosition({ columns: names, rows }: Table): Partial<Columns> {
  const characters = (column: string): number =>
    rows.reduce((sum, { cells }) => sum + String(cells[column] ?? '').length, 0);
  // Ids or topics in front would shift every option by one.
  const startsWithLabel = names.length > 2 && characters(names[0]!) < characters(names[1]!) / 2;
  if (names.length === 3 || startsWithLabel) return {};
  return {
    question: names[0],
    choices: names.slice(1, -1),
    ...(names.length > 1 && { answer: names.at(-1) }),
  };
}

export function askForColumns(name: string, table: Table, doubt: string): UnsettledDataset {
  const names = someOf(table.columns.map(quoted), 20);
  return new UnsettledDataset(
    [`${name}: ${doubt}. Its columns are ${names}. `, { code: 'choose-columns' }, '.'],
    { option: 'columns' },
  );
}

/** The columns that hold something in at least one row. */
export function filledColumns({ columns, rows }: Table): string[] {
  const filled = new Set<string>();
  for (const { cells } of rows) for (const column in cells) if (!isBlank(cells[column])) filled.add(column);
  return columns.filter((column) => filled.has(column));
}

/** A column's first cells that hold something, each beside the text of the question's columns in its row. */
function sampleOf({ rows }: Table, column: string, parts: string[]): { text: string; asked: string[] }[] {
  const flat = (value: unknown): string =>
    (typeof value === 'string' ? value : JSON.stringify(value ?? ''))
      .slice(0, 10_000)
      .replace(/\s+/g, ' ')
      .trim();
  const sample = [];
  for (const { cells } of rows) {
    if (isBlank(cells[column])) continue;
    const asked = parts.filter((part) => !isBlank(cells[part])).map((part) => flat(cells[part]));
    if (sample.push({ text: flat(cells[column]), asked }) === SAMPLE_ROWS) break;
  }
  return sample;
}

/** The usual number of words that a column would add to the question. A copy or a piece of it adds none. */
export function addedWords(table: Table, column: string, parts: string[]): number {
  const words = sampleOf(table, column, parts).map(({ text, asked }) =>
    asked.join(' ').includes(text) || asked.some((part) => wordCount(part) > 2 && text.includes(part))
      ? 0
      : Math.max(wordCount(text), (text.match(/\p{Ideographic}/gu)?.length ?? 0) / 2),
  );
  return median(words) ?? 0;
}

/** The question's own column, with those of its instructions, its passage and its input. */
function questionParts(table: Table, main: string, free: string[]): string | string[] {
  const { instruction, passage, sequel } = PART_NAMES;
  const exact = named(free, [...instruction, ...passage, ...sequel]);
  const suggested = free.filter((column) => suggestsPassage(column) && addedWords(table, column, [main]) > 3);
  const others =
    named(free, passage).length === 0 && suggested.length === 1 ? [...exact, ...suggested] : exact;
  const parts = [main];
  for (const column of others) {
    // A "system" or a "table" of one word is a label.
    const isOperand =
      sequel.includes(keyOf(column)) ||
      keyOf(main) === 'instruction' ||
      (keyOf(main) === 'prompt' && keyOf(column) === 'text');
    const least = isOperand ? 0.5 : 2;
    if (addedWords(table, column, parts) >= least) parts.push(column);
  }
  return parts.length === 1 ? main : inReadingOrder([...parts.slice(1), main]);
}

/** ReClor's "answers" are options, beside a label. PopQA's "possible_answers" are keys, beside nothing. */
function withListsSettled(table: Table, found: Partial<Columns>, filled: string[]): Partial<Columns> {
  const { answer, choices = [] } = found;
  if (answer === undefined && choices.length === 1 && keyOf(choices[0]!) === 'possibleanswers')
    return { ...found, choices: [], answer: choices[0] };
  const [list] = named(filled, ['answers']);
  const key = named(filled, NAMES.answer).find((column) => column !== list);
  if (choices.length > 0 || list === undefined) return found;
  const first = table.rows.slice(0, SAMPLE_ROWS).map(({ cells }) => {
    const items = structured(cells[list]);
    if (isRecord(items)) return key !== undefined && optionColumns(Object.keys(items)).length > 0;
    if (!Array.isArray(items) || items.length < 2) return false;
    if (items.some((item) => /"(?:is_?)?correct":/i.test(JSON.stringify(item)))) return true;
    const label = key === undefined ? '' : String(cells[key]);
    return (
      /^(?:[a-z]|\d)$/i.test(label) || (/^(?:correct|right)/.test(keyOf(key ?? '')) && items.includes(label))
    );
  });
  return first.every(Boolean) ? { ...found, choices: [list], answer: key } : found;
}

/** Columns that have a key's name and hold no key: placeholders, or marks for the replies that a file also holds. */
function falseKeyColumns({ rows }: Table, filled: string[]): string[] {
  const candidates = named(filled, NAMES.answer);
  const holdsOnly = (column: string, pattern: RegExp): boolean =>
    rows.every(({ cells }) => isBlank(cells[column]) || pattern.test(String(cells[column]).trim()));
  const replies = named(filled, ['response', 'output', 'prediction', 'completion']);
  const found = candidates.filter(
    (column) =>
      holdsOnly(column, /^(?:n\/a|nan|null|[-?])$/i) ||
      (replies.length > 0 &&
        /^(?:correct|right)$/.test(keyOf(column)) &&
        holdsOnly(column, /^(?:true|false|[01])$/i)),
  );
  return candidates.some((column) => !found.includes(column) && !replies.includes(column)) ? found : [];
}

/** The user's choice of columns, completed by detection. */
export function chooseColumns(name: string, table: Table, given: Partial<Columns> = {}): Partial<Columns> {
  const find = (wanted: string): string[] => {
    const column =
      table.columns.find((candidate) => candidate === wanted) ??
      (wanted.includes('+') ? undefined : table.columns.find((other) => keyOf(other) === keyOf(wanted))) ??
      (/^\d+$/.test(wanted) ? table.columns[Number(wanted) - 1] : undefined);
    if (column !== undefined) return [column];
    if (wanted.includes('+')) return wanted.split('+').flatMap((part) => find(part.trim()));
    throw askForColumns(name, table, `there is no column ${quoted(wanted)}`);
  };
  const chosen: Partial<Columns> = {};
  for (const role of ROLES.filter((candidate) => given[candidate] !== undefined)) {
    const found = columnsOf(given, role).flatMap(find);
    if (role === 'choices' || role === 'wrong') chosen[role] = found;
    else if (found.length < 2) chosen[role] = found[0];
    else if (role === 'question') chosen.question = found;
    else throw askForColumns(name, table, `only one column can hold the ${role}`);
  }
  const taken = Object.values(chosen).flat();
  if (!table.named) return taken.length > 0 ? chosen : byPosition(table);

  const isFree = (column: string): boolean => !taken.includes(column);
  const unchosen = filledColumns(table).filter(isFree);
  const falseKeys = falseKeyColumns(table, unchosen);
  const filled = unchosen.filter((column) => !falseKeys.includes(column));
  const byNames = byName(table.columns.filter(isFree), filled);
  const detected =
    given.choices || given.answer !== undefined ? byNames : withListsSettled(table, byNames, filled);
  if (given.choices?.length) delete detected.wrong;
  if (given.wrong?.length) delete detected.choices;
  for (const role of ['question', 'answer'] as const) {
    const [column] = role in chosen ? [] : columnsOf(detected, role);
    const twin = filled.find(
      (other) =>
        column &&
        other !== column &&
        [keyOf(column), `${keyOf(column)}2`].includes(keyOf(other)) &&
        !/[^(]2$/.test(other),
    );
    if (twin)
      throw askForColumns(name, table, `both ${quoted(column)} and ${quoted(twin)} could hold the ${role}`);
  }
  const all = { ...detected, ...chosen };
  if ('question' in chosen || typeof all.question !== 'string') return all;
  const used = Object.values(all).flat();
  const free = filled.filter((column) => !used.includes(column));
  return { ...all, question: questionParts(table, all.question, free) };
}
