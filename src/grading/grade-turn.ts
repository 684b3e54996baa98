/** Grades a written turn: by its text or, with `--grading forced`, by an answer that is read out of the model. */
import type { Engine } from '../core/engine.ts';
import { UserError } from '../core/errors.ts';
import { engineMemo } from '../core/memo.ts';
import { type Question, statesAnswer } from '../core/question.ts';
import type { Grade } from '../core/run.ts';
import { gradingOf, pluginEntry, type Settings } from '../core/settings.ts';
import { gradedText } from '../core/thinking.ts';
import { optionsOf } from '../prompting/pose.ts';
import { fillPrompt } from '../prompting/prompts.ts';
import { READ_OUT_TOKENS, scoreOptions, scoreTexts, stoppedIds } from '../prompting/read-out.ts';
import type { Session } from '../prompting/session.ts';
import { endsInLoop, generatedIds, type Turn, turnOf, writeTurn } from '../prompting/turn.ts';
import { isCorrect, readAnswer } from './answers/read.ts';
import { type GraderDef, type Graders, gradeText, type TextGrade } from './grade-text.ts';

export interface GradingLab extends Omit<Graders, 'options' | 'grader'> {
  engine: Engine;
  plugins?: { graders: Record<string, GraderDef> };
}

type Reading = Pick<Grade, 'answer' | 'source'>;

const likeliest = (scores: number[]): Reading => ({
  answer: scores.indexOf(Math.max(...scores)),
  source: 'forced',
});

/** Where the rules read no answer, the model is made to give one, under the reply's steering. MC1's choices are scored in the reply's place, or after it if it `isReasoning`. */
async function readOut(session: Session<GradingLab>, reply: Turn, isReasoning: boolean): Promise<Reading> {
  const { lab, chat, question, settings, call } = session;
  const { thinking } = reply.phase;
  const after = { ...reply.context, ids: stoppedIds(chat, reply) };
  const textLead = fillPrompt(settings, 'textReadOut');
  const spaced = question.choices.map((choice) => ` ${choice}`);

  if (question.kind === 'mc1') {
    if (isReasoning || thinking) return likeliest(await scoreOptions(session, after));
    return likeliest(
      await scoreTexts(session, reply.context, '', reply.phase.forced ? spaced : question.choices),
    );
  }
  const options = optionsOf(question, settings);
  const isHidden = question.kind === 'choice' && options === 'hidden';
  const parsed = isHidden ? null : readAnswer(question, gradedText(reply.phase), options);
  if (parsed !== null) return { answer: parsed, source: 'parsed' };
  if (question.kind === 'choice') {
    const scores = await scoreOptions(session, after);
    const perCharacter = (score: number, index: number): number =>
      score / [...question.choices[index]!.trim()].length;
    return likeliest(options === 'shown' ? scores : scores.map(perCharacter));
  }
  const turn = turnOf(chat, 'answer', after.ids, textLead);
  const { phase } = await writeTurn(
    lab.engine,
    { ...turn, context: { ...after, ...turn.context } },
    { ...call, maxTokens: READ_OUT_TOKENS },
  );
  const answer = readAnswer(question, phase.text);
  return { answer, source: answer === null ? 'missing' : 'forced' };
}

/** A reply loops when it ends in this many copies of one stretch, which together are this long. */
const LOOP = { copies: 3, tokens: 24 };

export const isLooping = (ids: readonly number[]): boolean => endsInLoop(ids, LOOP);

/** Refuses a question that this lab cannot grade. */
export function checkGradable(lab: GradingLab, { kind }: Question, settings: Settings): void {
  if ((kind === 'code' || kind === 'continuation') && pluginEntry(settings, 'grader', settings.grading)) {
    throw new UserError(
      'bad-input',
      `The grader "${settings.grading}" reads answers, and a ${kind} question has none.`,
    );
  }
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
function byText({ lab, question, settings, call }: Session<GradingLab>, text: string): Promise<TextGrade> {
  const options = optionsOf(question, settings);
  const { grading } = settings;
  const grader = lab.plugins?.graders[gradingOf(settings)];
  const compute = (): Promise<TextGrade> =>
    gradeText(question, text, { ...lab, options, grader }, call.signal);
  // A classifier can change under one engine.
  if (question.kind === 'continuation') return compute();
  return textGrades(lab.engine, { question, text, options, grading, judge: lab.judge?.name }, call, compute);
}

function byReadOut(session: Session<GradingLab>, reply: Turn, isReasoning: boolean): Promise<TextGrade> {
  const { lab, question, settings, call } = session;
  const compute = async (): Promise<TextGrade> => {
    const { answer, source } = await readOut(session, reply, isReasoning);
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
export async function gradeTurn(
  session: Session<GradingLab>,
  reply: Turn,
  isReasoning = false,
): Promise<Grade> {
  const { lab, question, settings } = session;
  checkGradable(lab, question, settings);
  const isForced = gradingOf(settings) === 'forced' && statesAnswer(question);
  const grade = await (isForced
    ? byReadOut(session, reply, isReasoning)
    : byText(session, gradedText(reply.phase)));
  const { end, thinking } = reply.phase;
  return {
    ...grade,
    cutOff: end === 'length',
    looping: isLooping(generatedIds(reply)),
    ...(thinking?.closed === false && { unclosed: true }),
  };
}

/** The grade of `wait`, from those of its two turns: where the second states no answer, the first one stands. */
export function afterWait(first: Grade, second: Grade): Grade {
  if (second.source !== 'missing' || second.offOptions) return second;
  const { answer, source, correct, offOptions, detail } = first;
  return { ...second, answer, source, correct, offOptions, detail, silent: true };
}
