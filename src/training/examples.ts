/** Turns traces and questions into the ids and labels that the trainer reads. */
import { type Chat, chatIn } from '../core/chat.ts';
import type { Question } from '../core/question.ts';
import { seededRandom } from '../core/random.ts';
import { modelAnswer, pose, POSING_PROMPTS, type Wording } from '../prompting/pose.ts';
import { DEFAULT_PROMPTS } from '../prompting/prompts.ts';
import { layOutTrace, NO_LOSS, type TraceLayout, type TracePart } from '../prompting/trace.ts';
import { conversation } from '../prompting/turn.ts';
import type { Trace } from '../retrace/format.ts';
import type { SftSettings } from './settings.ts';

export const LOSS_PARTS = { trace: ['draft', 'critique', 'answer'], answer: ['answer'] };

export interface Tutor {
  chat: Chat;
  /** Null leaves the system message to the chat template. */
  system: string | null;
}

/** Examples hold no think block, so a model that can think learns them with its thinking off. */
const promptOf = (tutor: Tutor, message: string): number[] =>
  chatIn(tutor.chat, 'off').prompt(conversation(tutor, message));

/** An ordinary chat turn, without markers. */
function answerExample(tutor: Tutor, message: string, answer: string): TraceLayout {
  const prompt = promptOf(tutor, message);
  const reply = [...tutor.chat.encode(answer, { before: prompt }), tutor.chat.endOfTurn];
  const ids = [...prompt, ...reply];
  return { ids, labels: [...prompt.map(() => NO_LOSS), ...reply], spans: [[prompt.length, ids.length]] };
}

export function traceExample(
  tutor: Tutor,
  trace: Trace,
  { target, cutDrafts, seed }: Pick<SftSettings, 'target' | 'cutDrafts' | 'seed'>,
): TraceLayout {
  if (target === 'answer') return answerExample(tutor, trace.question, trace.answer);
  const { chat } = tutor;
  const random = seededRandom('cut', seed, trace.question, trace.draft);
  let draft: TracePart = { ids: chat.encode(trace.draft) };
  // Held-out drafts stay whole, so that runs with different shares can be compared.
  if (trace.split === 'train' && draft.ids.length > 1 && random() < cutDrafts)
    draft = { ids: draft.ids.slice(0, 1 + Math.floor(random() * (draft.ids.length - 1))), halted: true };
  const rest = [trace.critique, trace.answer].map((text) => ({ ids: chat.encode(text) }));
  return layOutTrace(chat, promptOf(tutor, trace.question), [draft, ...rest]);
}

/** The question as evaluation puts it, and its right answer. Undefined where that is not known. */
export function questionExample(tutor: Tutor, question: Question, wording: Wording): TraceLayout | undefined {
  const answer = modelAnswer(question, wording);
  return answer ? answerExample(tutor, pose(question, wording).task, answer) : undefined;
}

/** The question in a trace's message, without our prompt and options, so that a test can know it again. */
export function bareQuestion(message: string): string {
  for (const name of POSING_PROMPTS) {
    const [before = '', after = ''] = DEFAULT_PROMPTS[name].split('{question}');
    if (!message.startsWith(before) || !message.endsWith(after)) continue;
    const inner = message.slice(before.length, message.length - after.length);
    if (name === 'listed') return inner.replace(/(?:\n- .*)+$/, '');
    const options = name === 'choice' ? inner.lastIndexOf('\n(A) ') : -1;
    return options < 0 ? inner : inner.slice(0, options);
  }
  return message;
}
