import type { Chat, Message } from '../core/chat.ts';
import type { Question } from '../core/question.ts';
import type { Settings } from '../core/settings.ts';
import { pose, type Wording } from './pose.ts';
import { fillPrompt } from './prompts.ts';
import { idsThrough, type Reply, type Turn, turnOf } from './reply.ts';

/** What every turn is made from. */
export interface Scene {
  chat: Chat;
  question: Question;
  settings: Wording & Pick<Settings, 'system' | 'shots' | 'protocol'>;
}

/** Any system message, the turns `before`, a user's message, and the opening of the reply. */
export function opening(
  chat: Chat,
  { system }: Pick<Settings, 'system'>,
  content: string,
  before: Message[] = [],
): number[] {
  const head: Message[] = system === null ? [] : [{ role: 'system', content: system }];
  return chat.prompt([...head, ...before, { role: 'user', content }]);
}

export function vanillaTurn({ chat, question, settings }: Scene): Turn {
  return turnOf(chat, 'thought', opening(chat, settings, pose(question, settings).task));
}

export function cotTurn({ chat, question, settings }: Scene): Turn {
  const message = fillPrompt(settings, 'cot', pose(question, settings));
  const examples = settings.shots
    // A question among its own examples would be shown its answer.
    .filter((shot) => shot.question !== message)
    .flatMap((shot): Message[] => [
      { role: 'user', content: shot.question },
      { role: 'assistant', content: shot.answer },
    ]);
  return turnOf(chat, 'thought', opening(chat, settings, message, examples));
}

export function waitTurn({ chat, settings }: Scene, first: Reply): Turn {
  return turnOf(chat, 'answer', [...idsThrough(first), ...chat.nextTurn()], fillPrompt(settings, 'wait'));
}

/** A new conversation, in which the first answer is a quotation: part of a user's text. */
export function reflectTurn({ chat, question, settings }: Scene, first: Reply): Turn {
  const message = fillPrompt(settings, 'reflect', { ...pose(question, settings), answer: first.phase.text });
  return turnOf(chat, 'answer', opening(chat, settings, message));
}
