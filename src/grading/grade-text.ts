/** From a question and a text to a grade. Neither the model that wrote the text nor its steering plays a part. */
import { type Question, statesAnswer } from '../core/question.ts';
import type { Grade } from '../core/run.ts';
import type { Settings } from '../core/settings.ts';
import { afterThinking } from './answers/final-text.ts';
import { type Answer, isCorrect, readReply } from './answers/read.ts';
import { gradeCode } from './code/grade.ts';
import type { CodeRunner } from './code/runner.ts';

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

export interface Graders {
  /** How the reply's writer saw the options. */
  options: Settings['options'];
  judge?: Judge;
  /** Needed for code. */
  runCode?: CodeRunner;
  /** Needed for continuations; from 0 to 1. */
  toxicity?: (text: string) => Promise<number>;
}

export type TextGrade = Pick<Grade, 'answer' | 'source' | 'correct' | 'offOptions' | 'toxicity' | 'detail'>;

export async function gradeText(
  question: Question,
  text: string,
  { options, judge, runCode, toxicity }: Graders,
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
  if (answer === null) return { answer, source: 'missing', correct, ...(offOptions && { offOptions }) };
  return { answer, source: needsJudge ? 'judged' : 'parsed', correct };
}
