/** Read-outs: a reply is stopped, and a prompt is appended that makes the model name its answer. */
import { sum } from 'd3-array';
import type { Chat } from '../core/chat.ts';
import type { Context } from '../core/engine.ts';
import { UserError } from '../core/errors.ts';
import { choiceLetter } from '../core/question.ts';
import { optionsOf } from './pose.ts';
import { fillPrompt } from './prompts.ts';
import type { Session } from './session.ts';
import { idsThrough, type Turn } from './turn.ts';

/** The longest answer in words that a read-out waits for. */
export const READ_OUT_TOKENS = 16;

/** The conversation up to the turn's last token, with any open thinking closed. */
export function stoppedIds(chat: Chat, turn: Turn): number[] {
  return [...idsThrough(turn), ...(turn.phase.thinking?.closed === false ? [chat.thinking!.close] : [])];
}

/** The log-probability of each text after `context` and `lead`. */
export async function scoreTexts(
  { lab, chat, call }: Session,
  context: Context,
  lead: string,
  texts: readonly string[],
): Promise<number[]> {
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
  if (logps.flat().some(Number.isNaN))
    throw new UserError('non-finite', 'The model gave an option no valid score.');
  // An empty option has probability 1, and would always win.
  return logps.map((tokens, index) => (texts[index]!.trim() === '' ? -Infinity : sum(tokens)));
}

/** The log-probability of each answer after the read-out prompt in words. */
export function scoreAnswers(
  session: Session,
  context: Context,
  answers: readonly string[],
): Promise<number[]> {
  const spaced = answers.map((answer) => ` ${answer}`);
  return scoreTexts(session, context, fillPrompt(session.settings, 'textReadOut'), spaced);
}

export const isLettered = ({ question, settings }: Pick<Session, 'question' | 'settings'>): boolean =>
  optionsOf(question, settings) === 'shown';

/** The log-probability of each option: of its letter where the model was shown letters, and else of its words. */
export function scoreOptions(session: Session, context: Context): Promise<number[]> {
  const { choices } = session.question;
  if (!isLettered(session)) return scoreAnswers(session, context, choices);
  const letters = choices.map((_, index) => choiceLetter(index));
  return scoreTexts(session, context, fillPrompt(session.settings, 'letterReadOut'), letters);
}

export function softmax(scores: readonly number[]): number[] {
  const highest = Math.max(...scores);
  const weights = scores.map((score) => Math.exp(score - highest));
  return weights.map((weight) => weight / sum(weights));
}
