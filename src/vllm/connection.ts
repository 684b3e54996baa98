/** Requests to one vLLM server. Each failure becomes one that is worth a retry, or one that names its cause. */
import type OpenAI from 'openai';
import type { z } from 'zod';
import { UserError } from '../core/errors.ts';
import { unlessAborted } from '../core/progress.ts';
import { validate } from '../core/validate.ts';
import { type Failure, isBusy, keyVariableOf, retryAfterMs } from '../io/chat-server/errors.ts';
import { baseUrlOf, failureOf, openClient } from '../io/chat-server/transport.ts';
import { TransientError } from '../io/retry.ts';
import {
  type Completion,
  type CompletionRequest,
  completionSchema,
  ROUTES,
  versionSchema,
} from './protocol.ts';

export interface Address {
  url: string;
  key?: string;
}

/** People copy the address with its /v1, and two of our routes lie beside that. */
export const rootOf = (url: string): string => baseUrlOf(url, 'server').replace(/\/v1(\/completions)?$/, '');

/** Its code ends a job without logging the run, so that a resumed job makes that run. */
export const serverFailed = (message: string): UserError => new UserError('server-failed', message);

export const notFinite = (): UserError =>
  new UserError('non-finite', 'The server’s output is not finite. If the model is steered, lower α.');

/** The server is up, and asks for a pause. */
export class Overloaded extends TransientError {}

function errorFor(failure: Failure, url: string, route: string): Error {
  const { status, complaint } = failure;
  const said = `(${[status, complaint].filter(Boolean).join(' ')})`;
  if (/Out of range float/i.test(complaint)) return notFinite();
  if (status === undefined) return new TransientError(`${url} gave no answer ${said}.`);
  if (status === 429) return new Overloaded(`${url} is busy ${said}.`, retryAfterMs(failure));
  if (isBusy(status)) return new TransientError(`${url} is failing ${said}.`, retryAfterMs(failure));
  if (status === 401 || status === 403)
    return serverFailed(`${url} rejected the key ${said}. Set ${keyVariableOf('server')} to its --api-key.`);
  return serverFailed(`${url} refused a request to ${route} ${said}.`);
}

/** After this long without a word, a server is asked whether it is there. It has twice as long to answer. */
const PATIENCE_MS = 10_000;

export class Connection {
  readonly url: string;
  /** When the server last sent part of a reply, by `performance.now()`. */
  heardAt = -Infinity;
  private readonly client: OpenAI;
  private readonly key?: string;

  private asking?: Promise<unknown>;

  constructor(
    { url, key }: Address,
    private readonly patienceMs = PATIENCE_MS,
  ) {
    this.url = rootOf(url);
    this.key = key;
    this.client = openClient({ url: this.url, key, role: 'server' });
  }

  /** A GET where there is no `body`. */
  async request<T>(route: string, schema: z.ZodType<T>, body?: object, signal?: AbortSignal): Promise<T> {
    const reply = await this.guarded(route, signal, (own) =>
      body ? this.client.post(route, { body, signal: own }) : this.client.get(route, { signal: own }),
    );
    return this.read(route, schema, reply);
  }

  complete(body: CompletionRequest, signal?: AbortSignal): Promise<Completion> {
    return this.request(ROUTES.completions, completionSchema, body, signal);
  }

  /** Aborting, or false from `onEvent`, closes the connection, at which vLLM drops the request. */
  stream(
    body: CompletionRequest,
    onEvent: (event: Completion) => boolean,
    signal?: AbortSignal,
  ): Promise<void> {
    const route = ROUTES.completions;
    return this.guarded(route, signal, async (own) => {
      const options = { body: { ...body, stream: true }, stream: true, signal: own };
      let finish: string | null | undefined;
      for await (const data of await this.client.post<AsyncIterable<unknown>>(route, options)) {
        own.throwIfAborted();
        const event = this.read(route, completionSchema, data);
        finish ??= event.choices[0]?.finish_reason;
        if (!onEvent(event)) return;
      }
      // A stream may also end with "abort", or with no reason.
      if (finish !== 'stop' && finish !== 'length') throw new Error('the stream ended early');
    });
  }

  private read<T>(route: string, schema: z.ZodType<T>, reply: unknown): T {
    this.heardAt = performance.now();
    return validate(
      schema,
      reply,
      `The reply of ${this.url}${route}, which should be vLLM’s,`,
      'server-failed',
    );
  }

  private async guarded<T>(
    route: string,
    signal: AbortSignal | undefined,
    send: (signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    signal?.throwIfAborted();
    // A signal for each request, so that a long job's signal gathers none of the client's listeners.
    const own = new AbortController();
    const abort = (): void => own.abort();
    signal?.addEventListener('abort', abort);
    const watch = this.watch(route, (fault) => own.abort(fault));
    try {
      return await unlessAborted(send(own.signal), own.signal);
    } catch (error) {
      signal?.throwIfAborted();
      own.signal.throwIfAborted();
      throw error instanceof UserError ? error : errorFor(failureOf(error, this.key), this.url, route);
    } finally {
      clearInterval(watch);
      signal?.removeEventListener('abort', abort);
    }
  }

  /** A long queue is silent too. But a vLLM that is told to stop leaves its streams open, and takes no new request. */
  private watch(route: string, fail: (fault: TransientError) => void): ReturnType<typeof setInterval> {
    if (route !== ROUTES.completions)
      return setInterval(() => fail(new TransientError(`${this.url} does not answer.`)), 2 * this.patienceMs);
    return setInterval(() => {
      if (performance.now() - this.heardAt < this.patienceMs) return;
      this.asking ??= this.request(ROUTES.version, versionSchema).finally(() => (this.asking = undefined));
      this.asking.catch((fault: unknown) => fault instanceof TransientError && fail(fault));
    }, this.patienceMs / 2);
  }
}
