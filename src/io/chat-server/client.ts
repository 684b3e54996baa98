/** The client of OpenAI-compatible chat servers, for `retrace`'s teacher and for a judge. */
import { z } from 'zod';
import { UserError } from '../../core/errors.ts';
import { isRecord, quoted, someOf } from '../../core/values.ts';
import { withRetries } from '../retry.ts';
import { errorFor, RequestCapReached, TransientServerError, unreachable } from './errors.ts';
import { throttle, TimedOut } from './throttle.ts';
import {
  amend,
  type Dialect,
  type Endpoint,
  failureOf,
  FIRST_DIALECT,
  openClient,
  parametersOf,
  type ReplySchema,
  type Sampling,
  throwFailureIn,
  TIMEOUT_MS,
  withoutKey,
} from './transport.ts';

const DELAYS_MS = [500, 1000, 2000, 4000, 8000, 16_000, 32_000];
/** A shorter key is a placeholder such as "ollama", which a reply may well hold as a word. */
const SHORTEST_SECRET = 16;
const LISTING_TIMEOUT_MS = 15_000;

export interface Completion {
  content: string;
  refusal?: string;
  finish?: string;
  /** Tokens, as the server counted them. */
  usage?: { input: number; output: number };
}

export interface ChatServerOptions extends Endpoint, Sampling {
  model: string;
  /** The JSON that the reply should be. */
  schema: ReplySchema;
  /** A cap on requests, retries included. */
  maxRequests?: number;
  /** The backoff before each retry. */
  delaysMs?: readonly number[];
  onNote?: (note: string) => void;
}

export interface ChatServer {
  readonly requests: number;
  /** `stop` prevents further requests, and `drop` also gives up one that is under way. */
  ask(prompt: string, signals: { stop: AbortSignal; drop: AbortSignal }): Promise<Completion>;
}

const textParts = z
  .array(z.object({ text: z.string().optional() }))
  .transform((parts) => parts.map(({ text }) => text ?? '').join(''));
const completionSchema = z.object({
  choices: z
    .array(
      z.object({
        message: z.object({
          content: z.union([z.string(), textParts]).nullish(),
          refusal: z.string().nullish(),
        }),
        finish_reason: z.string().nullish(),
      }),
    )
    .min(1),
  usage: z
    .object({ prompt_tokens: z.number().nonnegative(), completion_tokens: z.number().nonnegative() })
    .optional()
    .catch(undefined),
});

const listingSchema = z.object({ data: z.array(z.object({ id: z.string() })) }).catch({ data: [] });

/** A parameter that the server refuses is changed for this request and all later ones. */
export function openChatServer(options: ChatServerOptions): ChatServer {
  const { key, role, model, schema, maxRequests = Infinity, delaysMs = DELAYS_MS, onNote } = options;
  const client = openClient(options);
  const url = client.baseURL;
  const secret = key && key.length >= SHORTEST_SECRET ? key : undefined;
  const noted = new Set<string>();
  let dialect = FIRST_DIALECT;
  let requests = 0;
  let hasAnswered = false;

  function noteOnce(note: string, topic = note): void {
    if (!noted.has(topic)) onNote?.(note);
    noted.add(topic);
  }

  const throttled = throttle(TIMEOUT_MS, (most) =>
    noteOnce(`The ${role} is too slow for so many requests, and now gets ${most} at once.`),
  );

  async function post(content: string, sent: Dialect, drop: AbortSignal): Promise<unknown> {
    // The client never removes its listener, so each request gets a signal of its own.
    const request = new AbortController();
    const abort = (): void => request.abort();
    drop.addEventListener('abort', abort);
    // The client's own timeout covers only the wait for the headers.
    const timer = setTimeout(abort, TIMEOUT_MS);
    try {
      const body = {
        ...parametersOf(sent, options, schema),
        model,
        messages: [{ role: 'user' as const, content }],
      };
      return await client.chat.completions.create(body, { signal: request.signal });
    } catch (error) {
      if (!request.signal.aborted || drop.aborted) throw error;
      throw new TimedOut(`no reply within ${TIMEOUT_MS / 1000} s`);
    } finally {
      clearTimeout(timer);
      drop.removeEventListener('abort', abort);
    }
  }

  function replyIn(body: unknown): Completion {
    const { data } = completionSchema.safeParse(body);
    if (!data) {
      // A gateway whose provider fails may send no choices, or nothing.
      const isFailure = isRecord(body)
        ? 'error' in body || 'choices' in body
        : String(body ?? '').trim() === '';
      const said = quoted(withoutKey(JSON.stringify(body) ?? '', key));
      if (hasAnswered || isFailure)
        throw new TransientServerError(`The ${role} sent no completion (${said}).`);
      throw new UserError('bad-input', `${url} sent ${said}, which is no chat completion. Check --${role}.`);
    }
    hasAnswered = true;
    const { message, finish_reason: finish } = data.choices[0]!;
    // A model that chooses to say nothing still writes its end token.
    const wasNotRun = !finish || (finish === 'stop' && data.usage?.completion_tokens === 0);
    if (wasNotRun && !message.content && !message.refusal)
      throw new TransientServerError(`The ${role} sent an empty completion.`);
    return {
      content: withoutKey(message.content ?? '', secret),
      refusal: withoutKey(message.refusal ?? '', secret) || undefined,
      finish: finish ?? undefined,
      usage: data.usage && { input: data.usage.prompt_tokens, output: data.usage.completion_tokens },
    };
  }

  async function attempt(prompt: string, stop: AbortSignal, drop: AbortSignal): Promise<Completion> {
    const sent = dialect;
    let body: unknown;
    try {
      body = await throttled(() => {
        stop.throwIfAborted();
        if (requests >= maxRequests) throw new RequestCapReached();
        requests++;
        return post(prompt, sent, drop);
      });
      throwFailureIn(body);
    } catch (error) {
      if (error === stop.reason || error instanceof RequestCapReached) throw error;
      const failure = failureOf(error, key);
      const { status, complaint } = failure;
      // llama-cpp-python answers 500 to a parameter that it does not know.
      const amendment = [400, 422, 500].includes(status ?? 0) && amend(sent, complaint, role);
      if (amendment) {
        if (dialect === sent) dialect = { ...sent, ...amendment.change };
        noteOnce(amendment.note);
        return attempt(prompt, stop, drop);
      }
      const found = (!hasAnswered && unreachable(failure, url, role)) || errorFor(failure, url, role);
      if (found instanceof TransientServerError && !stop.aborted)
        noteOnce(`${found.message} Such requests are tried again.`, String(status));
      throw found;
    }
    return replyIn(body);
  }

  return {
    get requests() {
      return requests;
    },
    ask(prompt, { stop, drop }) {
      // Jitter keeps requests that failed together from being retried together.
      const jittered = delaysMs.map((delay) => delay * (0.75 + Math.random() / 2));
      return withRetries(() => attempt(prompt, stop, drop), jittered, { signal: stop });
    },
  };
}

/** The name of the model, for a server that has just one. */
export async function onlyModelOf(endpoint: Endpoint, signal?: AbortSignal): Promise<string> {
  const { key, role } = endpoint;
  const client = openClient(endpoint);
  const listing = await client
    .get('/models', { signal, timeout: LISTING_TIMEOUT_MS })
    .catch((error: unknown) => {
      signal?.throwIfAborted();
      const failure = failureOf(error, key);
      const { message } = errorFor(failure, client.baseURL, role);
      throw (
        unreachable(failure, client.baseURL, role) ??
        new UserError(
          'bad-input',
          `--${role}-model is not set, and the server's models can't be listed. ${message}`,
        )
      );
    });
  const ids = listingSchema.parse(listing).data.map(({ id }) => id);
  if (ids.length === 1) return ids[0]!;
  const names = ids.length > 0 ? ` The server has ${someOf(ids.map((id) => quoted(id)))}.` : '';
  throw new UserError('bad-input', `Name the ${role} with --${role}-model.${names}`);
}
