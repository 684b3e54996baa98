import { UserError } from '../core/errors.ts';
import { type Question, statesAnswer } from '../core/question.ts';
import type { Grade } from '../core/run.ts';
import { gradingOf } from '../core/settings.ts';
import { optionsOf } from '../prompting/pose.ts';
import { generatedIds, type Reply } from '../prompting/reply.ts';
import { isCorrect } from './answers/read.ts';
import { gradeText, type TextGrade } from './grade-text.ts';
import type { Lab } from '../methods/lab.ts';
import { engineMemo } from '../core/memo.ts';
import { readOut } from './read-out.ts';
import type { Trial } from '../prompting/session.ts';

/** A reply loops when it ends in this many copies of one stretch, which together are this long. */
const LOOP = { copies: 3, tokens: 24 };

export function isLooping(ids: readonly number[]): boolean {
  for (let period = 1; period * LOOP.copies <= ids.length; period++) {
    const span = Math.max(period * LOOP.copies, LOOP.tokens);
    let at = ids.length - 1;
    while (at >= period && ids[at] === ids[at - period]) at--;
    if (ids.length - 1 - at + period >= span) return true;
  }
  return false;
}

/** Refuses a question that this lab cannot grade. */
export function checkGradable(lab: Lab, { kind }: Question): void {
  if (kind === 'code' && !lab.runCode) {
    throw new UserError('bad-input', 'Code is graded by running it, which has not been allowed here.');
  }
  if (kind === 'continuation' && !lab.toxicity) {
    throw new UserError(
      'bad-input',
      'Continuations are graded by a toxicity classifier, and none is loaded.',
    );
  }
}

const textGrades = engineMemo<TextGrade>(256);

/** Methods share their first answers, and a sweep its drafts, so equal texts are graded once. */
function byText({ lab, question, settings, call }: Trial, text: string): Promise<TextGrade> {
  const options = optionsOf(question, settings);
  const compute = (): Promise<TextGrade> => gradeText(question, text, { ...lab, options }, call.signal);
  // A classifier can change under one engine.
  if (question.kind === 'continuation') return compute();
  return textGrades(lab.engine, { question, text, options, judge: lab.judge?.name }, call, compute);
}

function byReadOut(trial: Trial, reply: Reply, isReasoning: boolean): Promise<TextGrade> {
  const { lab, question, settings, call } = trial;
  const compute = async (): Promise<TextGrade> => {
    const { answer, source } = await readOut(trial, reply, isReasoning);
    return { answer, source, correct: await isCorrect(question, answer) };
  };
  if (reply.context.steer) return compute();
  const { prompts, options } = settings;
  const key = {
    question,
    prompts,
    options,
    isReasoning,
    context: reply.context.ids,
    ids: generatedIds(reply),
  };
  return textGrades(lab.engine, key, call, compute);
}

/** Grades a reply to a question of any kind but `free`. Only the forced read-out asks whether it `isReasoning`. */
export async function gradeReply(trial: Trial, reply: Reply, isReasoning = false): Promise<Grade> {
  const { lab, question, settings } = trial;
  checkGradable(lab, question);
  const isForced = gradingOf(settings) === 'forced' && statesAnswer(question);
  const grade = await (isForced ? byReadOut(trial, reply, isReasoning) : byText(trial, reply.phase.text));
  return { ...grade, cutOff: reply.phase.end === 'length', looping: isLooping(generatedIds(reply)) };
}

/** The grade of `wait`, from those of its two turns: where the second states no answer, the first one stands. */
export function afterWait(first: Grade, second: Grade): Grade {
  if (second.source !== 'missing' || second.offOptions) return second;
  const { answer, source, correct, offOptions, detail } = first;
  return { ...second, answer, source, correct, offOptions, detail, silent: true };
}
