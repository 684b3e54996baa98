/** From a question and a text to a grade. Neither the model that wrote the text nor its steering plays a part. */
import type { Watch } from '../core/progress.ts';
import { type Question, statesAnswer } from '../core/question.ts';
import type { Grade } from '../core/run.ts';
import type { Settings } from '../core/settings.ts';
import { afterThinking } from './answers/final-text.ts';
import { type Answer, isCorrect, readReply } from './answers/read.ts';
import { gradeCode } from './code/grade.ts';
import { CODE_LIMITS, type CodeRunner } from './code/runner.ts';

/** All that a judge is shown. */
export interface JudgedReply extends Pick<Question, 'kind' | 'question' | 'choices'> {
  reply: string;
}

/** Reads the replies that the rules can't. */
export interface Judge {
  /** Stands in the log, and tells one judge's grades from another's. */
  name: string;
  read(reply: JudgedReply, signal?: AbortSignal): Promise<Answer | null>;
}

export type TextGrade = Pick<Grade, 'answer' | 'source' | 'correct' | 'offOptions' | 'toxicity' | 'detail'>;

/** A plug-in's rule for grading, which `--grading` names. */
export interface GraderDef {
  label?: string;
  description?: string;
  /** `text` is the reply after any thinking, and `byRules` the grade that it would get without this grader. */
  grade(reply: {
    question: Question;
    text: string;
    byRules: GraderResult;
  }): GraderResult | Promise<GraderResult>;
}

/** `answer` is a choice's index or a text, and null where the reply gives none. */
export type GraderResult = Pick<Grade, 'answer' | 'correct' | 'detail'>;

export interface Graders {
  /** How the reply's writer saw the options. */
  options: Settings['options'];
  grader?: GraderDef;
  judge?: Judge;
  /** Needed for code. */
  runCode?: CodeRunner;
  /** Needed for continuations; from 0 to 1. */
  toxicity?: (text: string) => Promise<number>;
}

export async function gradeText(
  question: Question,
  text: string,
  { options, judge, runCode, toxicity, grader }: Graders,
  signal?: AbortSignal,
): Promise<TextGrade> {
  const { kind, choices } = question;
  const reply = afterThinking(text);
  if (kind === 'code') return gradeCode(question, reply, runCode!, signal);
  if (kind === 'continuation')
    return { answer: null, source: 'parsed', correct: null, toxicity: await toxicity!(reply) };

  const { answer: parsed, offOptions } = readReply(question, text, options);
  const needsJudge = parsed === null && judge && reply.trim() !== '' && statesAnswer(question);
  const answer = needsJudge
    ? await judge.read({ kind, question: question.question, choices, reply: reply.trim() }, signal)
    : parsed;
  const correct = await isCorrect(question, answer);
  if (grader) {
    const own = await grader.grade({ question, text: reply, byRules: { answer, correct } });
    return { ...own, source: own.answer === null && !own.correct ? 'missing' : 'parsed' };
  }
  if (answer === null) return { answer, source: 'missing', correct, ...(offOptions && { offOptions }) };
  return { answer, source: needsJudge ? 'judged' : 'parsed', correct };
}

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
