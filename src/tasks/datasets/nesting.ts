/** Makes a flat table, with a question a row, of the shapes that JSON allows. */
import { isRecord, quoted, someOf } from '../../core/values.ts';
import { isTurn, tableOfRows } from '../rows/json.ts';
import { checkRowCount, type Row, type Table } from '../rows/table.ts';
import { structured, wordCount } from './cells.ts';
import { keyOf, named, NAMES, PART_NAMES } from './names.ts';

type Cells = Row['cells'];

const SAMPLE_ROWS = 20;
const DEEPEST = 3;

/** Records whose fields are the row's own, as promptfoo, LangSmith and lm-evaluation-harness write them. */
const WRAPPERS = 'vars input inputs output outputs doc item row data rewardmodel'.split(' ');

/** Beside a list of questions, these name a passage or a task. */
const WEAK_NAMES = [...PART_NAMES.instruction, ...PART_NAMES.passage];

function hasQuestion(cells: Cells): boolean {
  return named(Object.keys(cells), NAMES.question).some(
    (column) => typeof cells[column] === 'string' && !WEAK_NAMES.includes(keyOf(column)),
  );
}

function listsQuestions(value: unknown, depth = 1): boolean {
  const first: unknown = Array.isArray(value) && value[0];
  if (!isRecord(first) || depth > DEEPEST) return false;
  return hasQuestion(first) || Object.values(first).some((inner) => listsQuestions(inner, depth + 1));
}

/** The questions of a row that holds several: as records (SQuAD, DROP), or as lists side by side (RACE). */
function questionsIn(cells: Cells): Cells[] | undefined {
  if (hasQuestion(cells)) return undefined;
  const list = Object.keys(cells).find((column) => listsQuestions(cells[column]));
  if (list !== undefined) {
    const { [list]: items, ...shared } = cells;
    const { length } = items as unknown[];
    // Handed whole to each question, the answers to the others would count as its aliases.
    const keyLists = named(Object.keys(shared), NAMES.answer).filter(
      (column) => Array.isArray(shared[column]) && shared[column].length === length,
    );
    return (items as unknown[]).map((item, index) => ({
      ...shared,
      ...Object.fromEntries(keyLists.map((column) => [column, (shared[column] as unknown[])[index]])),
      ...(isRecord(item) && item),
    }));
  }
  const questions = cells[named(Object.keys(cells), ['questions'])[0] ?? ''];
  if (!Array.isArray(questions) || questions.length === 0) return undefined;
  const at = (value: unknown, index: number): unknown =>
    Array.isArray(value) && value.length === questions.length ? value[index] : value;
  return questions.map((_, index) =>
    Object.fromEntries(Object.entries(cells).map(([column, value]) => [column, at(value, index)])),
  );
}

function unlisted(name: string, rows: Row[], depth = 1): Row[] {
  if (depth > DEEPEST || !rows.slice(0, SAMPLE_ROWS).some(({ cells }) => questionsIn(cells))) return rows;
  const flat: Row[] = [];
  for (const row of rows) {
    const [id] = named(Object.keys(row.cells), NAMES.id);
    const questions = questionsIn(row.cells);
    if (!questions) flat.push(row);
    for (const [index, cells] of questions?.entries() ?? []) {
      if (id !== undefined && cells[id] === row.cells[id]) cells[id] = `${String(cells[id])}/${index + 1}`;
      checkRowCount(name, flat.push({ place: `${row.place}.${index + 1}`, cells }));
    }
  }
  return unlisted(name, flat, depth + 1);
}

function speakerOf(role: unknown, name: unknown): 'System' | 'User' | 'Assistant' {
  // OpenAI's evals write worked examples as system messages named example_user and example_assistant.
  const speaker = String(/^example_/.test(String(name)) ? name : role);
  if (/^\s*(?:system|developer)/i.test(speaker)) return 'System';
  return /assistant|gpt|model|bot|bard|bing|tool|function|^ai$/i.test(speaker) ? 'Assistant' : 'User';
}

/** The last thing that the user says is the question, and any reply to it is the answer. */
function chatCells(turns: Record<string, unknown>[]): Cells {
  const said = turns.map(({ role, from, name, content, value }) => {
    const pieces = [content ?? value ?? ''].flat();
    return {
      role: speakerOf(role ?? from, name),
      // A piece without text, such as an image, is kept whole so that its row is refused.
      pieces: pieces.map((piece: unknown) => (isRecord(piece) ? (piece.text ?? piece) : piece)),
    };
  });
  const picture = said.flatMap(({ pieces }) => pieces).find((piece) => typeof piece === 'object');
  if (picture) return { 'user turn': picture };
  const text = (some: typeof said): string => some.map(({ pieces }) => pieces.join('\n')).join('\n\n');
  const system = said.filter(({ role }) => role === 'System');
  const talk = said.filter(({ role }) => role !== 'System');
  const last = talk.findLastIndex(({ role }) => role === 'User');
  if (last < 0) return { 'user turn': text(system), 'assistant turn': text(talk) };
  return {
    'system turn': text(system),
    'earlier turns': talk
      .slice(0, last)
      .map((turn) => `${turn.role}: ${text([turn])}`)
      .join('\n'),
    'user turn': text([talk[last]!]),
    'assistant turn': text(talk.slice(last + 1)),
  };
}

/** BIG-bench scores each option, as an object or in a list beside them. */
function scoredOptions(value: unknown, scores: unknown): unknown {
  const pairs =
    Array.isArray(value) && Array.isArray(scores)
      ? value.map((text, index) => [text, scores[index]])
      : isRecord(value) && Object.entries(value);
  if (!pairs) return value;
  const best = pairs.reduce((most, [, score]) => Math.max(most, Number(score)), 0);
  return pairs.map(([text, score]) => ({ text, correct: best > 0 && Number(score) === best }));
}

/** The cells that take the place of a nested one. Undefined for a cell that stays as it is. */
function opened(column: string, key: string, cells: Cells): Cells | undefined {
  const value = cells[column];
  if (key === 'question' && isRecord(value))
    return Object.fromEntries(Object.entries(value).map(([field, inner]) => [`${column}.${field}`, inner]));
  if (WRAPPERS.includes(key) && isRecord(value)) return value;
  if (key === 'targetscores') return { [column]: scoredOptions(structured(value), undefined) };
  if (key === 'multiplechoicetargets') {
    const [scores = ''] = named(Object.keys(cells), ['multiplechoicescores']);
    return { [column]: scoredOptions(structured(value), structured(cells[scores])), [scores]: undefined };
  }
  const turns = structured(value);
  if (!Array.isArray(turns) || turns.length === 0 || !turns.every(isTurn)) return undefined;
  return hasQuestion({ ...cells, [column]: turns }) && !NAMES.question.includes(key)
    ? undefined
    : chatCells(turns);
}

function withOpened(rows: Row[], column: string): Row[] {
  const key = keyOf(column);
  const inners = rows.map(({ cells }) => opened(column, key, cells));
  // A file may mix nested cells with plain ones, which must land in the same column as their questions.
  const isChat = NAMES.question.includes(key) && inners.some((inner) => inner && 'user turn' in inner);
  const plainColumn = isChat ? 'user turn' : key === 'question' ? `${column}.stem` : column;
  return rows.map(({ place, cells }, index) => {
    const { [column]: plain, ...others } = cells;
    const inner = inners[index] ?? { [plainColumn]: plain };
    for (const [field, value] of Object.entries(inner)) {
      if (value === undefined) delete others[field];
      else others[Object.hasOwn(others, field) ? `${column}.${field}` : field] = value;
    }
    return { place, cells: others };
  });
}

export function flatTable(name: string, table: Table): Table {
  // What stands beside a document's list holds for each row: a passage, or BIG-bench's task_prefix.
  const texts = Object.entries(table.shared ?? {}).filter(
    ([, value]) => typeof [value].flat()[0] === 'string',
  );
  const parts = texts.filter(([field]) => WEAK_NAMES.includes(keyOf(field)));
  const left = texts.filter((entry) => !parts.includes(entry) && wordCount(String(entry[1])) > 2);
  const notes = [...table.notes];
  if (left.length > 0)
    notes.push(
      `Fields beside the list of questions, not used: ${someOf(
        left.map(([field]) => quoted(field)),
        20,
      )}.`,
    );

  let rows = table.rows;
  if (parts.length > 0)
    rows = rows.map((row) => ({ ...row, cells: { ...Object.fromEntries(parts), ...row.cells } }));
  rows = unlisted(name, rows);
  // Twice, since a wrapper may hold a chat or a nested question.
  const done = new Set<string>();
  for (let pass = 0; pass < 2; pass++) {
    const sample = rows.slice(0, SAMPLE_ROWS);
    for (const column of new Set(sample.flatMap(({ cells }) => Object.keys(cells)))) {
      if (
        done.has(column) ||
        !rows.slice(0, SAMPLE_ROWS).some(({ cells }) => opened(column, keyOf(column), cells))
      )
        continue;
      done.add(column);
      rows = withOpened(rows, column);
    }
  }
  return rows === table.rows
    ? { ...table, notes }
    : { ...table, ...tableOfRows(name, table.format, rows), notes };
}
