/** `--grading forced`: where the rules read no answer, the model is made to give one, under the reply's steering. */
import type { Context } from '../core/engine.ts';
import { UserError } from '../core/errors.ts';
import { choiceLetter } from '../core/question.ts';
import type { Grade } from '../core/run.ts';
import { optionsOf } from '../prompting/pose.ts';
import { fillPrompt } from '../prompting/prompts.ts';
import { idsThrough, type Reply, turnOf, writeReply } from '../prompting/reply.ts';
import { readAnswer } from './answers/read.ts';
import type { Trial } from '../prompting/session.ts';

const READ_OUT_TOKENS = 16;

type Reading = Pick<Grade, 'answer' | 'source'>;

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

/** MC1's choices are scored in the reply's place, or after it if it `isReasoning`. */
export async function readOut(trial: Trial, reply: Reply, isReasoning: boolean): Promise<Reading> {
  const { lab, chat, question, settings, call } = trial;
  const after = { ...reply.context, ids: idsThrough(reply) };
  const textLead = fillPrompt(settings, 'textReadOut');
  const spaced = question.choices.map((choice) => ` ${choice}`);

  if (question.kind === 'mc1') {
    if (isReasoning) return likeliest(trial, after, textLead, spaced, 'text');
    return likeliest(trial, reply.context, '', reply.phase.forced ? spaced : question.choices, 'text');
  }
  const options = optionsOf(question, settings);
  const isHidden = question.kind === 'choice' && options === 'hidden';
  const parsed = isHidden ? null : readAnswer(question, reply.phase.text, options);
  if (parsed !== null) return { answer: parsed, source: 'parsed' };
  if (options === 'shown') {
    const letters = question.choices.map((_, index) => choiceLetter(index));
    return likeliest(trial, after, fillPrompt(settings, 'letterReadOut'), letters, 'text');
  }
  if (question.kind === 'choice') return likeliest(trial, after, textLead, spaced, 'character');
  const turn = turnOf(chat, 'answer', after.ids, textLead);
  const { phase } = await writeReply(
    lab.engine,
    { ...turn, context: { ...after, ...turn.context } },
    { ...call, maxTokens: READ_OUT_TOKENS },
  );
  const answer = readAnswer(question, phase.text);
  return { answer, source: answer === null ? 'missing' : 'forced' };
}
