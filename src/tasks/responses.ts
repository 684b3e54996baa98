import { UserError } from '../core/errors.ts';
import { commandLineText } from '../core/message.ts';
import type { Question } from '../core/question.ts';
import type { ByteSource } from '../io/source.ts';
import { isBlank } from './datasets/cells.ts';
import { named, NAMES } from './datasets/names.ts';
import { contentOf } from './rows/bytes.ts';
import { jsonTable } from './rows/json.ts';
import { textOf } from './rows/read-table.ts';
import { quoted } from '../core/values.ts';
import type { Row } from './rows/table.ts';

/** A row's id, unless one of its id fields is the question's. */
function foreignId({ cells }: Row, { id }: Question): string | undefined {
  const ids = named(Object.keys(cells), NAMES.id)
    .filter((field) => !isBlank(cells[field]))
    .map((field) => String(cells[field]).normalize('NFC').trim());
  // A question that repeats an id has its row's number added to it.
  return ids.some((own) => own === id || own === id.replace(/#\d+$/, '')) ? undefined : ids[0];
}

const squeezed = (text: string): string => text.normalize('NFC').replace(/\s+/g, '');

/** A row's copy of its question, unless that is this question, with or without its passage and options. */
function foreignQuestion({ cells }: Row, { question }: Question): string | undefined {
  const copy = cells[named(Object.keys(cells), ['question'])[0] ?? 'question'];
  if (typeof copy !== 'string') return undefined;
  const text = squeezed(copy);
  const paragraphs = question.split('\n\n').map(squeezed).filter(Boolean);
  const fits = squeezed(question).includes(text) || paragraphs.some((paragraph) => text.includes(paragraph));
  return fits ? undefined : copy;
}

/** Reads text made elsewhere: a `{"response": "…"}` for each question, in their order. */
export async function readResponses(
  source: ByteSource,
  questions: readonly Question[],
  onNote?: (note: string) => void,
): Promise<string[]> {
  const { name } = source;
  const { text, notes } = textOf(name, await contentOf(source));
  for (const note of notes) onNote?.(commandLineText(note));
  const rows = text.trim() === '' ? [] : jsonTable(name, text).rows;
  const responses = rows.map(({ place, cells }) => {
    const response = cells[named(Object.keys(cells), ['response'])[0] ?? 'response'];
    // Null is what a failed generation leaves, and a number what a data frame makes of "42".
    if (response === null || typeof response === 'string' || typeof response === 'number')
      return String(response ?? '');
    throw new UserError(
      'bad-input',
      `${name}, ${place}: expected {"response": "…"}, with text as the response.`,
    );
  });
  if (rows.length !== questions.length) {
    throw new UserError(
      'bad-input',
      `${name} has ${rows.length} responses, and there are ${questions.length} questions. Give one for each question, in order.`,
    );
  }
  for (const [index, row] of rows.entries()) {
    const question = questions[index]!;
    const [id, copy] = [foreignId(row, question), foreignQuestion(row, question)];
    if (id === undefined && copy === undefined) continue;
    const [field, theirs, ours] =
      id === undefined ? ['question', copy, question.question] : ['id', id, question.id];
    throw new UserError(
      'bad-input',
      `${name}, ${row.place}: it has the ${field} ${quoted(theirs)}, where the questions have ${quoted(ours)}. Pass the --seed, --limit and --shard that chose the questions, and keep the responses in the questions' order. If the ${field}s are not the questions', take them out.`,
    );
  }
  return responses;
}
