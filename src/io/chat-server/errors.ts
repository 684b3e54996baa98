/** Sorts a chat server's failures into those that end a job, those worth a retry, and those of one prompt. */
import { UserError } from '../../core/errors.ts';
import { MAX_RETRY_AFTER_MS, TransientError } from '../retry.ts';

export const KEY_VARIABLE = 'OPENAI_API_KEY';

/** What messages call the server. It is set up by the flags `--<role>` and `--<role>-model`. */
export type Role = 'teacher' | 'judge' | 'server';

/** vLLM reads its own key from this variable, and must not be sent OpenAI's. */
export const keyVariableOf = (role: Role): string => (role === 'server' ? 'VLLM_API_KEY' : KEY_VARIABLE);

export const isBusy = (status: number): boolean => status >= 500 || [408, 409, 429].includes(status);

export interface Failure {
  /** The HTTP status. Absent where no response came. */
  status?: number;
  /** The start of the server's type, code, parameter and message, without the key. */
  complaint: string;
  /** The server's whole error, which is never shown. Gemini names the limit and the wait only at its end. */
  details?: string;
  headers?: Headers;
}

/** The prompt itself is at fault, and would be refused again. */
export class RefusedPrompt extends Error {}

/** A refusal that may be of this prompt or of every prompt. */
export class UnclearRefusal extends UserError {}

export class TransientServerError extends TransientError {
  constructor(
    message: string,
    readonly status?: number,
    retryAfterMs?: number,
  ) {
    super(message, retryAfterMs);
  }
}

export class RequestCapReached extends Error {}

const NO_CREDIT =
  /insufficient_quota|credit balance|insufficient (?:credit|balance|funds)|credits are depleted|\blimit: 0\b/i;
/** OpenAI sends this message for an empty account, and Gemini for every rate limit. */
const OVER_QUOTA = /exceeded your current quota/i;
const PER_DAY = /per[ _-]?day|\bdaily\b/i;
const PER_MINUTE = /per[ _-]?min/i;
const OF_THE_PROMPT =
  /context[ _](?:length|size|window)|too long|content[ _](?:filter|policy|management)|invalid_prompt|moderation/i;
const UNREACHABLE = /ECONNREFUSED|ENOTFOUND|E(?:HOST|NET)UNREACH|bad port|certificate|SSL/i;

const STATED_WAIT = /(?:(?:retry|try again) in |retry_?Delay\W+)((?:[\d.]+(?:ms|[hms]))+)/gi;
const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

/** Parses a duration such as "1m2.5s". */
function durationMs(text: string): number {
  const parts = [...text.toLowerCase().matchAll(/([\d.]+)(ms|[hms])/g)];
  return Math.ceil(parts.reduce((sum, [, count, unit]) => sum + Number(count) * UNIT_MS[unit!]!, 0)) || 0;
}

export function retryAfterMs({ headers, details = '' }: Failure): number {
  const after = headers?.get('retry-after') ?? '';
  return (
    Number(headers?.get('retry-after-ms')) ||
    Number(after) * 1000 ||
    Date.parse(after) - Date.now() ||
    [...details.matchAll(STATED_WAIT)].reduce((most, [, wait]) => Math.max(most, durationMs(wait!)), 0)
  );
}

/** A limit that no wait within a job will lift. */
function lastingLimit(failure: Failure): 'credit' | 'day' | undefined {
  const { status, complaint, details = '' } = failure;
  const said = `${complaint} ${details}`;
  if (status === 402 || NO_CREDIT.test(status === 429 ? said : complaint)) return 'credit';
  const wait = retryAfterMs(failure);
  const passesSoon = wait > 0 && wait <= MAX_RETRY_AFTER_MS;
  // Gemini names a short wait for a day's limit too. Other servers' daily limits refill as they say.
  if (
    status === 429 &&
    PER_DAY.test(said) &&
    (!passesSoon || /RESOURCE_EXHAUSTED/.test(said) || OVER_QUOTA.test(said))
  )
    return 'day';
  return OVER_QUOTA.test(complaint) && wait <= 0 && !PER_MINUTE.test(said) ? 'credit' : undefined;
}

/** The error for a wrong address or a stopped server, where a retry would not help. */
export function unreachable({ status, complaint }: Failure, url: string, role: Role): UserError | undefined {
  if (status !== undefined || !UNREACHABLE.test(complaint)) return undefined;
  return new UserError(
    'bad-input',
    `Can't reach ${url} (${complaint}). Start the server, or check --${role}.`,
  );
}

export function errorFor(failure: Failure, url: string, role: Role): Error {
  const { status, complaint } = failure;
  const said = `(${[status, complaint].filter(Boolean).join(' ')})`;
  const fatal = (message: string): UserError => new UserError('bad-input', message);
  if (status === undefined) return new TransientServerError(`The ${role} at ${url} gave no answer ${said}.`);
  const limit = lastingLimit(failure);
  if (limit === 'credit') return fatal(`The ${role}'s account has no quota left ${said}. Add credit to it.`);
  if (limit === 'day')
    return fatal(
      `The ${role}'s account has no quota left for today ${said}. Go on tomorrow, or raise its daily limit.`,
    );
  if (status === 413 || (status !== 429 && status !== 401 && OF_THE_PROMPT.test(complaint)))
    return new RefusedPrompt(`${status} ${complaint}`);
  if (status === 401 || status === 403 || /API[ _]key/i.test(status === 400 ? complaint : ''))
    return fatal(`The ${role} rejected the key ${said}. Set ${KEY_VARIABLE} to a key for ${url}.`);
  if (status === 404 || status === 405)
    return fatal(
      `${url} has no such route or model ${said}. Check --${role}-model, and --${role}, which usually ends in /v1.`,
    );
  if (isBusy(status))
    return new TransientServerError(`The ${role} is busy or failing ${said}.`, status, retryAfterMs(failure));
  return new UnclearRefusal('bad-input', `The ${role} refused the request ${said}.`);
}
