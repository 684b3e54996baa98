/** Real replies to the built-in questions, model-labelled with the answer that each states, and how a grader does on them. */
import { readFileSync } from 'node:fs';
import { optionsOf } from '../src/prompting/pose.ts';
import { type Verdict, verdictOf } from '../src/core/run.ts';
import type { Settings } from '../src/core/settings.ts';
import { BUILT_IN_QUESTIONS } from '../src/tasks/built-in.ts';
import { gradeText, type Judge, type TextGrade } from '../src/grading/grade-text.ts';

export interface LabelledReply extends Pick<Settings, 'options'> {
  model: string;
  /** A built-in question's id. */
  question: string;
  reply: string;
  answer: number | string | null;
  verdict: Verdict;
}

/** `missed` is a stated answer that was graded as none; `misread` is graded as an answer that the text does not give. */
export type Agreement = 'agrees' | 'missed' | 'misread';

export function labelledReplies(): LabelledReply[] {
  const text = readFileSync(new URL('../tests/fixtures/answers/labelled.jsonl', import.meta.url), 'utf8');
  return text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line) as LabelledReply);
}

export async function compareWithLabel(
  label: LabelledReply,
  judge?: Judge,
): Promise<{ grade: TextGrade; agreement: Agreement }> {
  const question = BUILT_IN_QUESTIONS.find(({ id }) => id === label.question)!;
  const grade = await gradeText(question, label.reply, { options: optionsOf(question, label), judge });
  // An answer in words is a whole clause, so only its verdict compares.
  const agrees =
    verdictOf(grade) === label.verdict && (question.kind === 'text' || grade.answer === label.answer);
  return { grade, agreement: agrees ? 'agrees' : grade.answer === null ? 'missed' : 'misread' };
}
