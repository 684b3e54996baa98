/** Tells which failures end a job, which pass, and which belong to one prompt. */
import { UserError } from '../core/errors.ts';
import { PassingError } from '../io/retry.ts';

export const KEY_VARIABLE = 'OPENAI_API_KEY';

export interface Failure {
  /** Absent where no answer came. */
  status?: number;
  /** The server's type, code, parameter and message, without the key. */
  complaint: string;
  headers?: Headers;
}

/** The prompt itself is at fault, and would be refused again. */
export class RefusedPrompt extends Error {}

/** A refusal that may be of this prompt or of every prompt. */
export class UnclearRefusal extends UserError {}

/** A failure that is worth another try. */
export class TeacherTrouble extends PassingError {
  constructor(
    message: string,
    readonly status?: number,
    waitMs?: number,
  ) {
    super(message, waitMs);
  }
}

export class RequestCapReached extends Error {}

const NO_QUOTA =
  /insufficient_quota|exceeded your current quota|credit balance|insufficient (?:credit|balance|funds)/i;
const OF_THE_PROMPT =
  /context[ _](?:length|size|window)|too long|content[ _](?:filter|policy|management)|invalid_prompt|moderation/i;

function retryAfterMs(headers?: Headers): number {
  const after = headers?.get('retry-after') ?? '';
  return (
    Number(headers?.get('retry-after-ms')) || Number(after) * 1000 || Date.parse(after) - Date.now() || 0
  );
}

export function errorFor({ status, complaint, headers }: Failure, url: string): Error {
  const said = `(${[status, complaint].filter(Boolean).join(' ')})`;
  const fatal = (message: string): UserError => new UserError('bad-input', message);
  if (status === undefined) return new TeacherTrouble(`The teacher at ${url} gave no answer ${said}.`);
  if (status === 402 || NO_QUOTA.test(complaint))
    return fatal(`The teacher's account has no quota left ${said}. Add credit to it.`);
  if (status === 413 || (status !== 429 && status !== 401 && OF_THE_PROMPT.test(complaint)))
    return new RefusedPrompt(`${status} ${complaint}`);
  if (status === 401 || status === 403 || /API[ _]key/i.test(status === 400 ? complaint : ''))
    return fatal(`The teacher rejected the key ${said}. Set ${KEY_VARIABLE} to a key for ${url}.`);
  if (status === 404 || status === 405)
    return fatal(
      `${url} has no such route or model ${said}. Check --teacher-model, and --teacher, which usually ends in /v1.`,
    );
  if (status >= 500 || [408, 409, 429].includes(status))
    return new TeacherTrouble(`The teacher is busy or failing ${said}.`, status, retryAfterMs(headers));
  return new UnclearRefusal('bad-input', `The teacher refused the request ${said}.`);
}
