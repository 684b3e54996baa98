/** The options that put a model on vLLM. Kept apart from the engine, which a command loads only to use it. */
import { UserError } from '../core/errors.ts';
import { MAX_CONCURRENCY } from '../core/job.ts';

export interface ServerOptions {
  server?: string | readonly string[];
  serverModel?: string;
  serverRequests?: number;
  serverWait?: number;
}

export const REQUESTS_PER_SERVER = 32;
export const MAX_REQUESTS = 4096;
export const DEFAULT_WAIT_SECONDS = 120;
export const MAX_WAIT_SECONDS = 86_400;

export const urlsOf = ({ server = [] }: ServerOptions): string[] =>
  [server].flat().flatMap((list) => list.split(',').map((url) => url.trim()));

/** How many requests are in flight. Undefined without a server. */
export function requestsOf(options: ServerOptions): number | undefined {
  return options.serverRequests ?? (REQUESTS_PER_SERVER * urlsOf(options).length || undefined);
}

/** How many questions keep those requests in flight. */
export function questionsInFlight(options: ServerOptions): number | undefined {
  const requests = requestsOf(options);
  return requests && Math.min(requests, MAX_CONCURRENCY);
}

export function checkServerOptions({ server, serverModel, serverRequests, serverWait }: ServerOptions): void {
  if (server === undefined && (serverModel ?? serverRequests ?? serverWait) !== undefined)
    throw new UserError('bad-input', '--server-model, --server-requests and --server-wait need --server.');
}
