import { z } from 'zod';
import { ERROR_CODES, UserError } from '../core/errors.ts';
import { jsonOf, type Reply } from './http.ts';
import type { RepositoryKind } from './repository.ts';
import { PassingError } from './retry.ts';

export interface HubName {
  kind: RepositoryKind;
  id: string;
}

/** Marks an error of our own server, which has already tried again and put the cause into words. */
export const RELAYED_ERROR = 'Thinktwice';
const relayedSchema = z.object({ code: z.enum(ERROR_CODES), error: z.string() });

export function gatedError({ kind, id }: HubName): UserError {
  const page = `https://huggingface.co/${kind === 'dataset' ? 'datasets/' : ''}${id}`;
  return new UserError(
    'model-gated',
    `${id} is gated. Ask for access at ${page}, then start thinktwice with HF_TOKEN set to that account's token.`,
  );
}

/** The hub gives a code with each refusal, so one without comes from a mirror. */
export function unlistedError({ status, headers }: Reply, { id }: HubName): UserError | undefined {
  if (![403, 404].includes(status) || headers.has('x-error-code')) return undefined;
  return new UserError(
    'model-not-found',
    `The hub gave no list of the files of ${id} (${status}), as a mirror may not. Use another hub, or a folder with the files.`,
  );
}

function waitAskedFor(headers: Headers): number {
  const seconds = /\bt=(\d+)/.exec(headers.get('ratelimit') ?? '')?.[1] ?? headers.get('retry-after');
  return 1000 * Number(seconds) || 0;
}

/** Puts a failed reply into words. `file` is absent for a question about the repository itself. */
export async function hubError(
  reply: Reply,
  name: HubName,
  revision: string,
  file?: string,
): Promise<UserError> {
  const { status, headers } = reply;
  const { kind, id } = name;
  const code = headers.get('x-error-code');
  const relayed = code === RELAYED_ERROR ? relayedSchema.safeParse(await jsonOf(reply)).data : undefined;
  if (relayed) return new UserError(relayed.code, relayed.error);
  if (code === 'GatedRepo') return gatedError(name);
  if (code === 'RevisionNotFound')
    return new UserError('model-not-found', `${id} has no revision ${revision}.`);
  if (status === 429) {
    const message = 'The hub is limiting requests (429). Try again in five minutes, or set HF_TOKEN.';
    return new PassingError(message, waitAskedFor(headers));
  }
  if (code === 'RepoNotFound' || (!file && (status === 401 || status === 404))) {
    const at = revision === 'main' ? '' : ` at revision ${revision}`;
    return new UserError(
      'model-not-found',
      `The hub has no ${kind} ${id}${at}. Check the spelling; a private one needs a valid HF_TOKEN.`,
    );
  }
  if (status === 401) return gatedError(name);
  const reason = [status, ...(code && /^\w+$/.test(code) ? [code] : [])].join(' ');
  const message = `The hub answered ${reason} for ${file ? `${file} of ` : ''}${id}. Try again later.`;
  // A download's signed address expires with a bare 403, and asking again gives a new one.
  const passing = status >= 500 || status === 408 || (status === 403 && file && !code);
  return passing
    ? new PassingError(message, waitAskedFor(headers))
    : new UserError('download-failed', message);
}
