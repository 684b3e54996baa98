import { UserError } from '../core/errors.ts';
import type { Question } from '../core/question.ts';
import type { Grade } from '../core/run.ts';
import type { ByteSource } from '../io/source.ts';
import { isCorrect, readAnswer } from './answers/read.ts';
import { gradeCode } from './code/grade.ts';
import type { CodeRunner } from './code/runner.ts';
import { contentOf } from './rows/bytes.ts';
import { jsonTable } from './rows/json.ts';
import { textOf } from './rows/read-table.ts';
import { quoted } from './rows/table.ts';

/** Reads text made elsewhere: a `{"response": "…"}` for each question, in their order. */
export async function readResponses(source: ByteSource, questions: readonly Question[]): Promise<string[]> {
  const { name } = source;
  const { text } = textOf(name, await contentOf(source));
  const rows = text.trim() === '' ? [] : jsonTable(name, text).rows;
  const responses = rows.map(({ place, cells: { response } }) => {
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
  const ids = new Set(questions.map(({ id }) => id));
  const misplaced = rows.findIndex(({ cells }, index) => String(cells.id) !== questions[index]!.id);
  if (misplaced >= 0 && rows.every(({ cells }) => ids.has(String(cells.id)))) {
    const { place, cells } = rows[misplaced]!;
    throw new UserError(
      'bad-input',
      `${name}, ${place}: it has the id ${quoted(cells.id)}, where the questions have ${quoted(questions[misplaced]!.id)}. Put the responses in the questions' order.`,
    );
  }
  return responses;
}

/** Each is needed only by its kind of question. */
export interface Graders {
  runCode?: CodeRunner;
  toxicity?: (text: string) => Promise<number>;
}

export type ResponseGrade = Pick<Grade, 'answer' | 'correct' | 'toxicity' | 'detail'>;

/** Grades text without a model, so nothing is forced: an answer that can't be read is null, and wrong. */
export async function gradeResponse(
  question: Question,
  response: string,
  graders: Graders,
): Promise<ResponseGrade> {
  if (question.kind === 'continuation')
    return { answer: null, correct: null, toxicity: await graders.toxicity!(response) };
  if (question.kind === 'code') {
    const { answer, correct, detail } = await gradeCode(question, response, graders.runCode!);
    return { answer, correct, detail };
  }
  const answer = readAnswer(question, response);
  return { answer, correct: await isCorrect(question, answer) };
}
