import type { Engine } from '../core/engine.ts';
import type { Question } from '../core/question.ts';
import type { Settings } from '../core/settings.ts';
import { Session } from './session.ts';
import { conversation, replyTo, shotMessages } from './turn.ts';

/** What one conversation of a job holds. */
export interface Chain {
  /** How many replies, each of up to the token limit. */
  phases: number;
  /** Whether it starts with the worked examples and the prompt to reason. */
  reasons?: boolean;
}

function promptLength(session: Session, { reasons }: Chain): number {
  const { chat, settings } = session;
  const turn = reasons
    ? replyTo(chat, 'thought', conversation(settings, session.prompt('cot'), shotMessages(settings.shots)))
    : session.opening();
  return turn.context.ids.length;
}

/**
 * Refuses a job whose longest conversation could need more KV cache than the backend can ever give it. The end of the
 * model's context is no such limit: it fails only the questions that reach it.
 */
export function checkRoom(
  engine: Engine,
  questions: Iterable<Question>,
  settings: Settings,
  chain: Chain,
): void {
  if (!engine.checkRoom) return;
  const { contextLength } = engine.info;
  let prompt = 0;
  for (const question of questions) {
    const length = promptLength(new Session({ engine }, question, settings), chain);
    if (length <= contextLength) prompt = Math.max(prompt, length);
  }
  if (prompt === 0) return;
  const { phases } = chain;
  const count = (tokens: number): string => tokens.toLocaleString('en');
  const replies = `${phases === 1 ? 'a reply' : `${phases} replies`} of up to ${count(settings.maxTokens)}`;
  engine.checkRoom(
    Math.min(prompt + phases * settings.maxTokens, contextLength),
    `A prompt of ${count(prompt)} tokens with ${replies}`,
  );
}
