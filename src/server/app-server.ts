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
import send from 'send';
import { UserError } from '../core/errors.ts';
import { hasCode } from '../io/disk.ts';
import { hubSettings } from '../io/node-hub.ts';
import { HOST } from './address.ts';
import { CONTENT_POLICY } from './headers.ts';
import { type RouteOptions, sendText, thinktwiceRoutes } from './routes.ts';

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
