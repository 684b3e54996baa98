/** Decides whether a teacher's reply is a trace. */
import type { Question } from '../core/question.ts';
import { optionsOf } from '../prompting/pose.ts';
import { type Graders, gradeText } from '../grading/grade-text.ts';
import { quoted } from '../core/values.ts';
import { normalised, type Reject, type RejectReason } from './format.ts';
import { lazinessOf } from './lazy-critique.ts';
import { parseReply, type Parts, withoutThinking } from './reply.ts';
import type { TeacherReply } from './teacher.ts';

export type Rejection = Pick<Reject, 'rejected' | 'detail'>;
const reject = (rejected: RejectReason, detail: string): Rejection => ({ rejected, detail });

export interface Asked {
  question: Question;
  /** The whole text that the teacher was sent. */
  request: string;
  sound: boolean;
}

export type Checks = Pick<Graders, 'runCode' | 'options'>;

const REFUSAL =
  /^\W*(?:(?:I['’]m|I am) sorry|sorry|I apologi[sz]e|unfortunately|as an AI[^,.]{0,30})?[,.]?\s*(?:but )?I(?: can['’]?t| cannot| won['’]t| will not|(?:['’]m| am) (?:unable|not able) to) (?:help|assist|comply|fulfil|provide|create|generate|do that)/i;

/** No tokenizer packs this much prose into a token, and no server cuts a prompt to fewer tokens. */
const CUT_PROMPT = { charactersPerToken: 7, fewestTokens: 1000 };

function wasPromptCut(request: string, tokensRead = 0): boolean {
  if (tokensRead < CUT_PROMPT.fewestTokens) return false;
  return request.replace(/(\W)\1+/g, '$1').length > tokensRead * CUT_PROMPT.charactersPerToken;
}

function partsOf({ content, refusal, finish, usage }: TeacherReply, request: string): Parts | Rejection {
  if (refusal) return reject('refusal', refusal);
  if (finish === 'content_filter') return reject('refusal', "The server's content filter stopped the reply.");
  if (finish === 'length')
    return reject('cut-off', 'The reply ran into --max-tokens or the end of the context.');
  if (wasPromptCut(request, usage?.input))
    return reject(
      'cut-off',
      `The server read only ${usage!.input} tokens of the prompt. Enlarge its context.`,
    );
  const parts = parseReply(content);
  // A refusal as the refined answer alone may be the right repair of a harmful draft.
  const texts = 'fault' in parts ? [withoutThinking(content)] : [parts.draft, parts.answer];
  if (texts.every((text) => REFUSAL.test(text.slice(0, 200))))
    return reject('refusal', 'The text declines the task.');
  return 'fault' in parts ? reject('malformed', parts.fault) : parts;
}

/** What is wrong with a text by the question's answer key, where it has one. */
async function faultByKey(question: Question, text: string, checks: Checks): Promise<string | undefined> {
  if (question.answer === null && !question.tests) return undefined;
  const { answer, correct, detail } = await gradeText(question, text, checks);
  if (correct !== false) return undefined;
  if (question.kind === 'code') return detail ?? 'Its tests fail.';
  const shown = (value: unknown): string =>
    quoted(typeof value === 'number' ? question.choices[value] : value);
  if (answer !== null) return `It answers ${shown(answer)}, and the key is ${shown(question.answer)}.`;
  // A teacher that never saw the options may be right in other words.
  const isInOwnWords = question.choices.length > 0 && optionsOf(question, checks) === 'hidden';
  return isInOwnWords ? undefined : 'No answer can be read from it.';
}

const gist = (text: string): string => normalised(text).replace(/[.!]$/, '');

export async function judgeReply(
  reply: TeacherReply,
  { question, request, sound }: Asked,
  checks: Checks,
): Promise<Parts | Rejection> {
  const parts = partsOf(reply, request);
  if ('rejected' in parts) return parts;
  const { draft, critique, answer } = parts;
  const laziness = lazinessOf(critique, draft);
  if (laziness) return reject('lazy-critique', laziness);
  if (!sound && gist(answer) === gist(draft)) return reject('unchanged', 'The critique changed nothing.');
  const wrongAnswer = await faultByKey(question, answer, checks);
  if (wrongAnswer) return reject('wrong-answer', wrongAnswer);
  const wrongDraft = sound && (await faultByKey(question, draft, checks));
  return wrongDraft ? reject('unsound-draft', wrongDraft) : parts;
}
