/** Finds the draft, critique and answer in a teacher's reply, and decides whether they make a trace. */
import type { Question } from '../core/question.ts';
import { quoted } from '../core/values.ts';
import { type Graders, gradeText } from '../grading/grade-text.ts';
import type { Completion } from '../io/chat-server/client.ts';
import { objectsIn, withoutThinking } from '../io/chat-server/json-reply.ts';
import { optionsOf } from '../prompting/pose.ts';
import { normalised, partOf, type Reject, type RejectReason } from './format.ts';
import type { Picks } from './teacher.ts';

const PARTS = ['draft', 'critique', 'answer'] as const;
export type Parts = Record<(typeof PARTS)[number], string>;

/** A reply's last JSON object that has all three parts, since a teacher may show the form before it fills it in. */
export function parseReply(content: string): Parts | { fault: string } {
  let fault =
    withoutThinking(content).trim() === '' ? 'The reply is empty.' : 'The reply holds no valid JSON object.';
  for (const record of objectsIn(content)) {
    const missing = PARTS.filter((part) => partOf(record, part) === '');
    if (missing.length === 0)
      return Object.fromEntries(PARTS.map((part) => [part, partOf(record, part)])) as Parts;
    fault = `The reply has no text as ${missing.join(', ')}.`;
  }
  return { fault };
}

/** English words from which a remark about any answer at all can be built. */
const STOCK_WORDS = new Set(
  `a about above accuracy accurate accurately add added additional address addresses adequate all already also an and
  answer answered answers any anything appears are as at bad be been benefit better bit brief but by can change changes
  clarity clear clearer clearly complete completely comprehensive concise contain contains context correct correctly could
  critique depth detail detailed details do does doesn draft elaborate elaboration enough error errors example examples
  expanded explain explained explanation fine first flaw flawed flaws for found from further general generally generic give
  good great has have helpful here however i improve improved improvement improvements in inaccurate include incomplete
  incorrect information initial is isn issue issues it its just lack lacking lacks little long longer looks may might minor
  missing mistake mistakes more mostly much my n need needed needs no none not nothing nuance of ok okay on or overall perfect
  perhaps previous problem problems provide provided provides quality question quite rather reply response right room s see
  seems short shorter should simple simplistic slightly so some somewhat sound specific still sufficient t than that the there
  this thorough though thought to too unclear use vague very was well which while with would written wrong yet`.split(
    /\s+/,
  ),
);

/** Scripts without spaces count a word for each character. */
const WORD = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|[\p{L}\p{M}\p{N}]+/gu;
const FEWEST_WORDS = 4;

const wordsOf = (text: string): string[] => normalised(text).match(WORD) ?? [];

const isPieceOf = (whole: string, piece: string): boolean =>
  ` ${wordsOf(whole).join(' ')} `.includes(` ${wordsOf(piece).join(' ')} `);

/** Why a critique teaches nothing, if that can be told from its words alone. */
export function lazinessOf(critique: string, draft: string): string | undefined {
  const words = wordsOf(critique);
  if (words.length < FEWEST_WORDS) return `It has fewer than ${FEWEST_WORDS} words.`;
  if (words.every((word) => STOCK_WORDS.has(word))) return 'It would fit any draft.';
  return isPieceOf(draft, critique) ? 'It only repeats the draft.' : undefined;
}

export type Rejection = Pick<Reject, 'rejected' | 'detail'>;
const reject = (rejected: RejectReason, detail: string): Rejection => ({ rejected, detail });

export interface TraceRequest {
  question: Question;
  /** The whole text that the teacher was sent. */
  request: string;
  sound: boolean;
  picks?: Picks;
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

function partsOf({ content, refusal, finish, usage }: Completion, request: string): Parts | Rejection {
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

/** A reply's three parts, or the first reason to reject it. */
export async function filterReply(
  reply: Completion,
  { question, request, sound, picks }: TraceRequest,
  checks: Checks,
): Promise<Parts | Rejection> {
  const parts = partsOf(reply, request);
  if ('rejected' in parts) return parts;
  const { draft, critique, answer } = parts;
  if (isPieceOf(draft, question.question) && isPieceOf(request, draft))
    return reject('malformed', 'The draft only repeats the request.');
  const laziness = lazinessOf(critique, draft);
  if (laziness) return reject('lazy-critique', laziness);
  if (!sound && gist(answer) === gist(draft)) return reject('unchanged', 'The critique changed nothing.');
  const wrongAnswer = await faultByKey(question, answer, checks);
  if (wrongAnswer) return reject('wrong-answer', wrongAnswer);
  if (picks && (await gradeText(question, draft, checks)).correct)
    return reject('unchanged', 'The draft picks the right option already.');
  const wrongDraft = sound && (await faultByKey(question, draft, checks));
  return wrongDraft ? reject('unsound-draft', wrongDraft) : parts;
}
