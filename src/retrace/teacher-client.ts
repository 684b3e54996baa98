/** The official client, set up so that the key shows nowhere and every retry is ours. */
import OpenAI, { APIError } from 'openai';
import { z } from 'zod';
import { messageOf, UserError } from '../core/errors.ts';
import { isRecord } from '../core/values.ts';
import { type Failure, TEACHER_WORDS, type Words } from './teacher-errors.ts';

/** Node's `fetch` waits no longer for a reply. */
export const TIMEOUT_MS = 300_000;
const LONGEST_COMPLAINT = 400;

export interface Endpoint {
  url: string;
  key?: string;
  /** Default: those of `retrace`. */
  words?: Words;
}

/** The client reads only an `error` field. Gemini wraps its body in a list, and vLLM and FastAPI may have none. */
function errorIn(body: unknown): unknown {
  const first: unknown = Array.isArray(body) ? body[0] : body;
  return (isRecord(first) && first.error) || first;
}

class Client extends OpenAI {
  protected override makeStatusError(
    status: number,
    body: object,
    text: string | undefined,
    headers: Headers,
  ): APIError {
    return super.makeStatusError(status, { error: errorIn(body) }, text, headers);
  }
}

/** The address that the routes hang from. */
export function baseUrlOf(text: string, words = TEACHER_WORDS): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol))
    throw new UserError(
      'bad-input',
      `${words.url} takes an http or https address, such as http://127.0.0.1:8080/v1.`,
    );
  if (url.username || url.password || url.search)
    throw new UserError('bad-input', `${words.url} takes no password or query. Put the key in ${words.key}.`);
  return url.origin + url.pathname.replace(/\/+$/, '').replace(/\/chat\/completions$/, '');
}

export function openClient({ url, key, words = TEACHER_WORDS }: Endpoint): OpenAI {
  if (key && !/^[\x21-\x7e]+$/.test(key))
    throw new UserError('bad-input', `${words.key} holds a space or another character that no key has.`);
  // The client insists on a key, also for a server that wants none.
  return new Client({
    baseURL: baseUrlOf(url, words),
    apiKey: key || 'none',
    maxRetries: 0,
    timeout: TIMEOUT_MS,
    logLevel: 'off',
  });
}

const FAILED_FINISH = /error|fail|abort|cancel|time_?out|insufficient_system_resource/i;
const choiceSchema = z
  .object({
    error: z.unknown().optional(),
    finish_reason: z.string().nullish(),
    native_finish_reason: z.string().nullish(),
  })
  .catch({});

/** A gateway has sent status 200 before the provider behind it fails, and then says so in the body. */
export function throwFailureIn(body: unknown): void {
  const first: unknown = Array.isArray(body) ? body[0] : body;
  if (!isRecord(first)) return;
  const choice = choiceSchema.parse(Array.isArray(first.choices) ? first.choices[0] : undefined);
  if (choice.finish_reason === 'content_filter') return;
  const finish = [choice.finish_reason, choice.native_finish_reason].find((each) =>
    FAILED_FINISH.test(each ?? ''),
  );
  const error = [
    choice.error,
    first.error,
    first.object === 'error' && first,
    finish && { message: `finish_reason: ${finish}` },
  ].find((each) => each && Object.keys(each).length > 0);
  if (!error) return;
  const code = isRecord(error) ? Number(error.code ?? error.status) : NaN;
  // Any failure of the provider's own is a 502, since a lasting 500 would be held against the prompt.
  throw APIError.generate(code >= 400 && code < 500 ? code : 502, { error }, undefined, new Headers());
}

export const withoutKey = (text: string, key?: string): string =>
  key ? text.replaceAll(key, '[key]') : text;

function rootCause(error: unknown): unknown {
  return error instanceof Error && error.cause ? rootCause(error.cause) : error;
}

export function failureOf(error: unknown, key?: string): Failure {
  const {
    status,
    headers,
    type,
    code,
    param,
    error: body,
  }: Partial<APIError> = error instanceof APIError ? error : {};
  const cause = rootCause(error);
  // A refused connection to a name with several addresses has a code, and no message.
  const message = messageOf(cause).replace(/^\d{3} /, '') || String((cause as { code?: string }).code);
  const labels = [...new Set([type, code, param])].filter((label) => typeof label === 'string');
  const complaint = withoutKey([...labels, message].join(': '), key)
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .slice(0, LONGEST_COMPLAINT);
  // In Node, fetch's TypeError always has a cause.
  return { status, headers, complaint, details: JSON.stringify(body) };
}
