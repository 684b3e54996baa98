import { once } from 'node:events';
import { existsSync } from 'node:fs';
import {
  createServer,
  type IncomingMessage,
  type Server,
  type ServerResponse,
  STATUS_CODES,
} from 'node:http';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import send from 'send';
import { UserError } from '../core/errors.ts';
import { questionSchema } from '../core/question.ts';
import { parseJson, validate } from '../core/validate.ts';
import type { Judge } from '../grading/grade-text.ts';
import { hasCode } from '../io/disk.ts';
import { hubSettings } from '../io/node-hub.ts';
import { HUB_FILE, JUDGE_ROUTE, VLLM_ROUTE } from '../share/site.ts';
import { HOST } from './address.ts';
import { CONTENT_POLICY, ISOLATION_HEADERS } from './headers.ts';
import { answerHub, closeSignal, type HubRouteOptions, sendJson } from './hub-routes.ts';
import { answerVllm, type LentServer } from './vllm-proxy.ts';

/** Why a request is refused: the server holds the user's token, so no other site may use it. */
function refusalOf({ headers, method }: IncomingMessage, isProxied: boolean): string | undefined {
  // Another site can point its own name at loopback.
  if (!/^(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/i.test(headers.host ?? '')) {
    return 'This server answers only as localhost.';
  }
  const site = headers['sec-fetch-site'] ?? 'none';
  const foreign =
    (site !== 'none' && site !== 'same-origin') ||
    (headers.origin !== undefined && headers.origin !== `http://${headers.host}`);
  // A shared link is clicked on another site, so the page itself may be opened from anywhere.
  const opensApp = !isProxied && method === 'GET' && headers['sec-fetch-dest'] === 'document';
  return foreign && !opensApp ? 'This server answers only its own page.' : undefined;
}

const MAX_BODY_BYTES = 1e6;
const judgedSchema = questionSchema
  .pick({ kind: true, question: true, choices: true })
  .extend({ reply: questionSchema.shape.question });

/** Lends the page the judge that `serve` was started with. The page may reach no other host, and never sees a key. */
async function answerJudge(judge: Judge, request: IncomingMessage, response: ServerResponse): Promise<void> {
  if (!(Number(request.headers['content-length']) <= MAX_BODY_BYTES))
    return sendJson(response, 413, {
      error: `A reply for the judge needs a stated length of at most ${MAX_BODY_BYTES} bytes.`,
    });
  const signal = closeSignal(response);
  try {
    const what = 'The request';
    const reply = validate(judgedSchema, parseJson(await text(request), what), what);
    sendJson(response, 200, { answer: await judge.read(reply, signal) });
  } catch (error) {
    if (signal.aborted) return;
    if (!(error instanceof UserError)) throw error;
    sendJson(response, error.code === 'judge-failed' ? 502 : 400, { error: error.message });
  }
}

export interface RouteOptions extends HubRouteOptions {
  judge?: Judge;
  vllm?: LentServer;
}

type Middleware = (
  request: IncomingMessage,
  response: ServerResponse,
  next: (error?: unknown) => void,
) => void;

function sendText(response: ServerResponse, status: number, text: string): void {
  response.writeHead(status, { 'Content-Type': 'text/plain; charset=utf-8' }).end(`${text}\n`);
}

/** What Vite and `serve` share: refuses other sites, isolates the page, and answers /hub, /vllm and the judge's route. */
export function thinktwiceRoutes({ judge, vllm, ...options }: RouteOptions = {}): Middleware {
  return (request, response, next) => {
    for (const [name, value] of Object.entries(ISOLATION_HEADERS)) response.setHeader(name, value);
    const route = /^\/hub(\/[^?]*)/.exec(request.url ?? '')?.[1];
    const isForVllm = request.url!.startsWith(`/${VLLM_ROUTE}/`);
    const refusal = refusalOf(request, route !== undefined || isForVllm);
    if (refusal) return sendText(response, 403, refusal);
    if (vllm && isForVllm)
      return void answerVllm(vllm, request.url!.slice(VLLM_ROUTE.length + 1), request, response).catch(next);
    if (judge && request.method === 'POST' && request.url === `/${JUDGE_ROUTE}`)
      return void answerJudge(judge, request, response).catch(next);
    if (request.method !== 'GET' && request.method !== 'HEAD') {
      response.setHeader('Allow', 'GET, HEAD');
      return sendText(response, 405, 'This server only serves files.');
    }
    if (request.url === `/${HUB_FILE}`)
      return sendJson(response, 200, {
        endpoint: '/hub',
        judge: judge?.name,
        served: vllm?.description.info.name,
      });
    if (route === undefined) return next();
    answerHub(route, request, response, options).catch(next);
  };
}

/** The app finds its files relative to the page, so a mistyped page is sent to the root, not served in place. */
function answerUnknown(request: IncomingMessage, response: ServerResponse): void {
  const isPage = request.headers['sec-fetch-dest'] === 'document' && request.url !== '/';
  if (isPage) response.writeHead(302, { Location: '/' }).end();
  else sendText(response, 404, 'There is no such file.');
}

function answerFailure(response: ServerResponse, error: unknown): void {
  console.error(error);
  if (response.headersSent) response.destroy();
  else sendText(response, 500, 'The server failed. Its terminal says why.');
}

/** Each file is looked up when it is asked for, so a rebuild needs no restart. */
function sendAppFile(folder: string, request: IncomingMessage, response: ServerResponse): void {
  response.setHeader('Cache-Control', 'no-cache');
  // The page carries its policy itself, but a worker takes it only from a header.
  response.setHeader('Content-Security-Policy', CONTENT_POLICY);
  send(request, request.url!.replace(/[?#].*/, ''), { root: folder, extensions: ['html'] })
    .on('directory', () => answerUnknown(request, response))
    .on('error', (error: { status: number }) => {
      // A file that fails as it is opened has had its length announced already.
      response.removeHeader('Content-Length');
      if (error.status >= 500 || response.headersSent) answerFailure(response, error);
      else if (error.status <= 404) answerUnknown(request, response);
      else sendText(response, error.status, `${STATUS_CODES[error.status]}.`);
    })
    .pipe(response);
}

/** Serves the built app in `folder`, and hub files, on loopback. */
export async function startAppServer(
  folder: string,
  port: number,
  options: RouteOptions = {},
): Promise<Server> {
  if (!existsSync(path.join(folder, 'index.html'))) {
    throw new UserError(
      'bad-input',
      `The playground is not built: ${folder} has no index.html. Run "npm run build".`,
    );
  }
  // A wrong setting is better refused now than at the first download.
  await hubSettings(options.env);
  const routes = thinktwiceRoutes(options);
  const server = createServer((request, response) =>
    routes(request, response, (error) =>
      error ? answerFailure(response, error) : sendAppFile(folder, request, response),
    ),
  );
  try {
    await once(server.listen(port, HOST), 'listening');
  } catch (error) {
    if (!hasCode(error, 'EADDRINUSE', 'EACCES')) throw error;
    const cause = hasCode(error, 'EACCES')
      ? `Port ${port} is not open to this user.`
      : `Port ${port} is taken. If thinktwice is running already, open http://${HOST}:${port}/.`;
    throw new UserError(
      'bad-input',
      `${cause} --port picks another, for which the browser keeps separate storage.`,
    );
  }
  // A later error, such as a connection that can't be accepted, must not end the server.
  return server.on('error', console.error);
}
