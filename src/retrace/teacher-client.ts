/** The official client, set up so that the key shows nowhere and every retry is ours. */
import OpenAI, { APIError } from 'openai';
import { messageOf, UserError } from '../core/errors.ts';
import { isRecord } from '../core/values.ts';
import { type Failure, KEY_VARIABLE } from './teacher-errors.ts';

/** Node's `fetch` waits no longer for a reply. */
export const TIMEOUT_MS = 300_000;
const LONGEST_COMPLAINT = 400;

export interface Endpoint {
  url: string;
  key?: string;
}

class Client extends OpenAI {
  /** The client drops a body that has no `error` field, as those of vLLM and FastAPI may not. */
  protected override makeStatusError(
    status: number,
    body: object,
    text: string | undefined,
    headers: Headers,
  ): APIError {
    return super.makeStatusError(
      status,
      isRecord(body) && !body.error ? { error: body } : body,
      text,
      headers,
    );
  }
}

/** The address that the routes hang from. */
export function baseUrlOf(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol))
    throw new UserError(
      'bad-input',
      '--teacher takes an http or https address, such as http://127.0.0.1:8080/v1.',
    );
  if (url.username || url.password || url.search)
    throw new UserError('bad-input', `--teacher takes no password or query. Put the key in ${KEY_VARIABLE}.`);
  return url.origin + url.pathname.replace(/\/+$/, '').replace(/\/chat\/completions$/, '');
}

export function openClient({ url, key }: Endpoint): OpenAI {
  if (key && !/^[\x21-\x7e]+$/.test(key))
    throw new UserError('bad-input', `${KEY_VARIABLE} holds a space or another character that no key has.`);
  // The client insists on a key, also for a server that wants none.
  return new Client({
    baseURL: baseUrlOf(url),
    apiKey: key || 'none',
    maxRetries: 0,
    timeout: TIMEOUT_MS,
    logLevel: 'off',
  });
}

export const withoutKey = (text: string, key?: string): string =>
  key ? text.replaceAll(key, '[key]') : text;

function rootCause(error: unknown): unknown {
  return error instanceof Error && error.cause ? rootCause(error.cause) : error;
}

export function failureOf(error: unknown, key?: string): Failure {
  const { status, headers, type, code, param }: Partial<APIError> = error instanceof APIError ? error : {};
  const cause = rootCause(error);
  // A refused connection to a name with several addresses has a code, and no message.
  const message = messageOf(cause).replace(/^\d{3} /, '') || String((cause as { code?: string }).code);
  const labels = [...new Set([type, code, param])].filter((label) => typeof label === 'string');
  const complaint = withoutKey([...labels, message].join(': '), key)
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .slice(0, LONGEST_COMPLAINT);
  return { status, headers, complaint };
}
