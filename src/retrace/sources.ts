/** The sources of `retrace`'s prompts, besides datasets: OpenOrca, and plain lines. */
import { createSHA256 } from 'hash-wasm';
import { UserError } from '../core/errors.ts';
import type { Message } from '../core/message.ts';
import type { Question, QuestionKind } from '../core/question.ts';
import type { ByteSource } from '../io/source.ts';
import { cellText } from '../tasks/datasets/cells.ts';
import { cellReader, layoutOf } from '../tasks/datasets/layouts.ts';
import { contentOf, streamRows } from '../tasks/rows/bytes.ts';
import { looksLikeJson, tableOfRows } from '../tasks/rows/json.ts';
import { textOf } from '../tasks/rows/read-table.ts';
import { isStreamed } from './read.ts';

export interface PromptSource {
  name: string;
  /** Starts from the top on every call. */
  questions(): AsyncIterable<Question> | Iterable<Question>;
  notes?: Message[];
}

const freeQuestion = (id: string, question: string): Question => ({
  id,
  kind: 'free',
  question,
  choices: [],
  answer: null,
});

/** OpenOrca is far over the limits for a dataset, so it is streamed. Undefined for any other file. */
export async function orcaSource(source: ByteSource): Promise<PromptSource | undefined> {
  if (!(await isStreamed(source))) return undefined;
  const rows = streamRows(source);
  const first = await rows.next().finally(() => rows.return(undefined));
  if (first.done) return undefined;
  const table = tableOfRows(source.name, '', [first.value]);
  if (layoutOf(table)?.name !== 'OpenOrca') return undefined;
  const cellsOf = cellReader(table);
  return {
    name: source.name,
    async *questions() {
      for await (const row of streamRows(source)) {
        const cell = cellsOf(row);
        yield freeQuestion(cellText(cell('id')) || row.place, cellText(cell('question')));
      }
    },
  };
}

/** A prompt on each line, commas and all. Undefined where the text is JSON. */
export async function linesSource(source: ByteSource, encoding?: string): Promise<PromptSource | undefined> {
  const { text, notes } = textOf(source.name, await contentOf(source), encoding);
  if (looksLikeJson(text)) return undefined;
  const lines = text.split('\n');
  return {
    name: source.name,
    notes,
    *questions() {
      for (const [index, line] of lines.entries())
        if (line.trim() !== '') yield freeQuestion(String(index + 1), line.trim());
    },
  };
}

export interface Survey {
  hash: string;
  count: number;
  /** Rows without a question. */
  empty: Set<number>;
  kinds: Set<QuestionKind>;
}

/** Reads the whole source before anything is paid for, so that a bad row shows at the start. */
export async function surveyOf(source: PromptSource, signal?: AbortSignal): Promise<Survey> {
  const hasher = await createSHA256();
  const found = { count: 0, empty: new Set<number>(), kinds: new Set<QuestionKind>() };
  for await (const { id, kind, question, choices, answer, aliases, tests } of source.questions()) {
    signal?.throwIfAborted();
    hasher.update(JSON.stringify([id, kind, question, choices, answer, aliases, tests]));
    if (question === '') found.empty.add(found.count);
    found.kinds.add(kind);
    found.count++;
  }
  if (found.count === found.empty.size) throw new UserError('bad-input', `${source.name} has no prompts.`);
  return { ...found, hash: hasher.digest() };
}
