/** Lends the page the one vLLM server that `serve` was started with. The page sees neither its address nor its key. */
import type { IncomingMessage, ServerResponse } from 'node:http';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import type { ReadableStream } from 'node:stream/web';
import type { z } from 'zod';
import { messageOf } from '../core/errors.ts';
import { parseJson, validate } from '../core/validate.ts';
import { withoutKey } from '../io/chat-server/transport.ts';
import { SERVED_MODEL_FILE } from '../share/site.ts';
import type { Address } from '../vllm/connection.ts';
import type { ServedDescription } from '../vllm/description.ts';
import { completionRequestSchema, ROUTES, tokenizeRequestSchema } from '../vllm/protocol.ts';
import { closeSignal, sendJson } from './hub-routes.ts';

export interface LentServer {
  address: Address;
  description: ServedDescription;
}

/** Enough for a vector at every layer of a large model, and a long prompt. */
const MAX_BODY_BYTES = 16e6;

/** All that is forwarded, with the shape that a body must have. */
const FORWARDED = new Map<string, z.ZodType | undefined>([
  [`GET ${ROUTES.version}`, undefined],
  [`GET ${ROUTES.models}`, undefined],
  [`POST ${ROUTES.tokenize}`, tokenizeRequestSchema],
  [`POST ${ROUTES.completions}`, completionRequestSchema],
]);

const refuse = (response: ServerResponse, status: number, message: string): void =>
  sendJson(response, status, { error: { message } });

/** Written anew from what was checked, so that the server can't read a body in another way than we did. */
async function checkedBody(request: IncomingMessage, schema: z.ZodType): Promise<string> {
  if (!(Number(request.headers['content-length']) <= MAX_BODY_BYTES))
    throw new Error(`A request needs a stated length of at most ${MAX_BODY_BYTES} bytes.`);
  return JSON.stringify(validate(schema, parseJson(await text(request), 'The request'), 'The request'));
}

async function forward(
  { url, key }: Address,
  route: string,
  body: string | undefined,
  response: ServerResponse,
): Promise<void> {
  const reply = await fetch(url + route, {
    method: body === undefined ? 'GET' : 'POST',
    headers: { 'Content-Type': 'application/json', ...(key && { Authorization: `Bearer ${key}` }) },
    body,
    redirect: 'error',
    signal: closeSignal(response),
  });
  const isStream = reply.ok && reply.headers.get('content-type')?.startsWith('text/event-stream');
  response.writeHead(reply.status, {
    'Content-Type': isStream ? 'text/event-stream' : 'application/json',
    'Cache-Control': 'no-store',
  });
  // A refusal may quote the key.
  if (!reply.ok) return void response.end(withoutKey(await reply.text(), key));
  await pipeline(Readable.fromWeb(reply.body as ReadableStream), response);
}

/** `route` is what follows the proxy's own part of the path. */
export async function answerVllm(
  { address, description }: LentServer,
  route: string,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const asked = `${request.method} ${route}`;
  if (asked === `GET /${SERVED_MODEL_FILE}`) return sendJson(response, 200, description);
  if (!FORWARDED.has(asked)) return refuse(response, 404, 'The companion does not forward this route.');
  const schema = FORWARDED.get(asked);
  let body: string | undefined;
  try {
    body = schema && (await checkedBody(request, schema));
  } catch (error) {
    return refuse(response, 400, messageOf(error));
  }
  await forward(address, route, body, response).catch(() => {
    if (response.headersSent) response.destroy();
    else refuse(response, 502, 'The companion can’t reach its vLLM server.');
  });
}
