/** The `openai` package, set up so that it logs no key and retries nothing, and the reading of its errors. */
import OpenAI, { APIError } from 'openai';
import type { ChatCompletionCreateParamsNonStreaming } from 'openai/resources/chat/completions';
import { z } from 'zod';
import { messageOf, UserError } from '../../core/errors.ts';
import { isRecord } from '../../core/values.ts';
import { type Failure, keyVariableOf, type Role } from './errors.ts';

/** The longest that Node's `fetch` waits for a response. */
export const TIMEOUT_MS = 300_000;
const LONGEST_COMPLAINT = 400;

export interface Endpoint {
  url: string;
  key?: string;
  role: Role;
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

/** The API's base URL, from what the user typed. */
export function baseUrlOf(text: string, role: Role): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol))
    throw new UserError(
      'bad-input',
      `--${role} takes an http or https address, such as http://127.0.0.1:8080/v1.`,
    );
  if (url.username || url.password || url.search)
    throw new UserError(
      'bad-input',
      `--${role} takes no password or query. Put the key in ${keyVariableOf(role)}.`,
    );
  return url.origin + url.pathname.replace(/\/+$/, '').replace(/\/chat\/completions$/, '');
}

export function openClient({ url, key, role }: Endpoint): OpenAI {
  if (key && !/^[\x21-\x7e]+$/.test(key))
    throw new UserError(
      'bad-input',
      `${keyVariableOf(role)} holds a space or another character that no key has.`,
    );
  // The client insists on a key, also for a server that wants none.
  return new Client({
    baseURL: baseUrlOf(url, role),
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

/** Reduces an error of the client to what `errorFor` needs, with the key removed. */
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
  return { status, headers, complaint, details: JSON.stringify(body) };
}

/** The parameters on which OpenAI-compatible servers differ. */
export interface Dialect {
  cap: 'max_tokens' | 'max_completion_tokens';
  temperature: boolean;
  format: 'json_schema' | 'json_object' | 'text';
}

/** `max_tokens` goes first: a server that dislikes it says so, while the newer name may be ignored silently. */
export const FIRST_DIALECT: Dialect = { cap: 'max_tokens', temperature: true, format: 'json_schema' };

export interface Sampling {
  temperature: number;
  maxTokens: number;
}

/** OpenAI's strict mode wants a closed object, with every key required. */
export interface ReplySchema {
  name: string;
  schema: Record<string, unknown>;
}

export function parametersOf(
  { cap, temperature, format }: Dialect,
  sampling: Sampling,
  schema: ReplySchema,
): Partial<ChatCompletionCreateParamsNonStreaming> {
  return {
    [cap]: sampling.maxTokens,
    ...(temperature && { temperature: sampling.temperature }),
    ...(format === 'json_schema' && {
      response_format: { type: format, json_schema: { ...schema, strict: true } },
    }),
    ...(format === 'json_object' && { response_format: { type: format } }),
  };
}

/** Changes the one parameter that a server's complaint names. */
export function amend(
  sent: Dialect,
  complaint: string,
  role: string,
): { change: Partial<Dialect>; note: string } | undefined {
  const isTooLarge = /too large|at most|exceed|context/i.test(complaint);
  if (sent.cap === 'max_tokens' && /\bmax_tokens\b/.test(complaint) && !isTooLarge)
    return {
      change: { cap: 'max_completion_tokens' },
      note: `The ${role} takes max_completion_tokens, not max_tokens.`,
    };
  if (sent.temperature && /\btemperature\b/i.test(complaint))
    return { change: { temperature: false }, note: `The ${role} refuses a temperature, and uses its own.` };
  if (sent.format === 'text' || !/response_format|json_schema|json_object/.test(complaint)) return undefined;
  return sent.format === 'json_schema'
    ? {
        change: { format: 'json_object' },
        note: `The ${role} takes no JSON schema, so it is asked for any JSON.`,
      }
    : { change: { format: 'text' }, note: `The ${role} has no JSON mode, so only the prompt asks for JSON.` };
}
