import type { Watch } from '../core/progress.ts';
import type { Question } from '../core/question.ts';
import { CODE_LIMITS } from './code/runner.ts';
import { type Graders, gradeText, type TextGrade } from './grade-text.ts';

/** Grades a text for each question, a few at a time. The rules alone are too quick to need progress. */
export async function gradeResponses(
  questions: readonly Question[],
  responses: readonly string[],
  graders: Graders,
  { onProgress }: Watch,
): Promise<TextGrade[]> {
  const isSlow = graders.runCode ?? graders.toxicity ?? graders.judge;
  const grades: TextGrade[] = [];
  const waiting = questions.entries();
  let done = 0;
  const work = async (): Promise<void> => {
    for (const [index, question] of waiting) {
      grades[index] = await gradeText(question, responses[index]!, graders);
      if (isSlow) onProgress?.({ label: 'Grading', unit: 'items', done: ++done, total: questions.length });
    }
  };
  await Promise.all(Array.from({ length: CODE_LIMITS.concurrency }, work));
  return grades;
}
