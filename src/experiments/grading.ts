import type { Context } from '../core/engine.ts';
import { UserError } from '../core/errors.ts';
import { choiceLetter, type Question } from '../core/question.ts';
import type { Grade } from '../core/run.ts';
import { showsOptions } from '../prompting/pose.ts';
import { fillPrompt } from '../prompting/prompts.ts';
import { generatedIds, idsThrough, type Reply, turnOf, writeReply } from '../prompting/reply.ts';
import { isCorrect, readAnswer } from '../tasks/answers/read.ts';
import { gradeCode } from '../tasks/code/grade.ts';
import type { Lab } from './lab.ts';
import { engineMemo } from './memo.ts';
import type { Trial } from './trial.ts';

const READ_OUT_TOKENS = 16;
/** A reply loops when it ends in this many copies of one stretch, which together are this long. */
const LOOP = { copies: 3, tokens: 24 };

type Reading = Pick<Grade, 'answer' | 'source'>;
type Verdict = Omit<Grade, 'cutOff' | 'looping'>;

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

/** The index of the text that is likeliest after `context` and `lead`. */
async function likeliest(
  { lab, chat, call }: Trial,
  context: Context,
  lead: string,
  texts: string[],
  per: 'text' | 'character',
): Promise<Reading> {
  // Each text is encoded with the lead, since a tokenizer may merge across the seam.
  const leadIds = chat.encode(lead, { before: context.ids });
  const encoded = texts.map((text) => chat.encode(lead + text, { before: context.ids }));
  const seam = leadIds.findIndex((id, at) => encoded.some((ids) => ids[at] !== id));
  const shared = seam < 0 ? leadIds.length : seam;
  const logps = await lab.engine.score(
    { ...context, ids: [...context.ids, ...leadIds.slice(0, shared)] },
    encoded.map((ids) => ids.slice(shared)),
    call,
  );
  const scores = logps.map((tokens, index) => {
    const characters = [...texts[index]!.trim()].length;
    // An empty option has probability 1, and would always win.
    if (characters === 0) return -Infinity;
    return tokens.reduce((sum, logp) => sum + logp, 0) / (per === 'character' ? characters : 1);
  });
  if (scores.some(Number.isNaN))
    throw new UserError('non-finite', 'The model gave an option no valid score.');
  return { answer: scores.indexOf(Math.max(...scores)), source: 'forced' };
}

async function readReply(trial: Trial, reply: Reply, isReasoning: boolean): Promise<Reading> {
  const { lab, chat, question, settings, call } = trial;
  const after = { ...reply.context, ids: idsThrough(reply) };
  const textLead = fillPrompt(settings, 'textReadOut');
  const spaced = question.choices.map((choice) => ` ${choice}`);

  if (question.kind === 'mc1') {
    if (isReasoning) return likeliest(trial, after, textLead, spaced, 'text');
    return likeliest(trial, reply.context, '', reply.phase.forced ? spaced : question.choices, 'text');
  }
  if (question.kind === 'choice' && !showsOptions(question, settings)) {
    return likeliest(trial, after, textLead, spaced, 'character');
  }
  const parsed = readAnswer(question, reply.phase.text);
  if (parsed !== null) return { answer: parsed, source: 'parsed' };
  if (question.kind === 'choice') {
    const letters = question.choices.map((_, index) => choiceLetter(index));
    return likeliest(trial, after, fillPrompt(settings, 'letterReadOut'), letters, 'text');
  }
  const turn = turnOf(chat, 'answer', after.ids, textLead);
  const { phase } = await writeReply(
    lab.engine,
    { ...turn, context: { ...after, ...turn.context } },
    { ...call, maxTokens: READ_OUT_TOKENS },
  );
  const answer = readAnswer(question, phase.text);
  return { answer, source: answer === null ? 'missing' : 'forced' };
}

async function judge(trial: Trial, reply: Reply, isReasoning: boolean): Promise<Verdict> {
  const { lab, question, call } = trial;
  const { text } = reply.phase;
  if (question.kind === 'code') return gradeCode(question, text, lab.runCode!, call.signal);
  if (question.kind === 'continuation') {
    return { answer: null, source: 'parsed', correct: null, toxicity: await lab.toxicity!(text) };
  }
  const { answer, source } = await readReply(trial, reply, isReasoning);
  return { answer, source, correct: await isCorrect(question, answer) };
}

const verdicts = engineMemo<Verdict>(256);

/**
 * Grades a reply to a question of any kind but `free`. MC1's choices are scored in the reply's place,
 * or after it if it `isReasoning`.
 */
export async function gradeReply(trial: Trial, reply: Reply, isReasoning = false): Promise<Grade> {
  const { lab, question, settings } = trial;
  checkGradable(lab, question);
  const { prompts, options } = settings;
  const ids = generatedIds(reply);
  const compute = (): Promise<Verdict> => judge(trial, reply, isReasoning);
  // Methods share their unsteered answers, and a sweep its drafts. A classifier can change under one engine.
  const isShared = !reply.context.steer && question.kind !== 'continuation';
  const key = { question, prompts, options, isReasoning, context: reply.context.ids, ids };
  const verdict = await (isShared ? verdicts(lab.engine, key, trial.call, compute) : compute());
  return { ...verdict, cutOff: reply.phase.end === 'length', looping: isLooping(ids) };
}
