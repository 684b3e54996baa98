import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import path from 'node:path';
import sirv from 'sirv';
import { UserError } from '../core/errors.ts';
import { hasCode } from '../io/disk-errors.ts';
import { hubSettings } from '../io/node-hub-settings.ts';
import { HOST } from './address.ts';
import { CONTENT_POLICY } from './headers.ts';
import type { HubRouteOptions } from './hub-routes.ts';
import { sendText, thinktwiceRoutes } from './routes.ts';

/** The app finds its files relative to the page, so a mistyped page is sent to the root, not served in place. */
function answerUnknown(request: IncomingMessage, response: ServerResponse): void {
  const isPage = request.headers['sec-fetch-dest'] === 'document' && request.url !== '/';
  if (isPage) response.writeHead(302, { Location: '/' }).end();
  else sendText(response, 404, 'There is no such file.');
}

/** Serves the built app in `folder`, and hub files, on loopback. */
export async function startAppServer(
  folder: string,
  port: number,
  options: HubRouteOptions = {},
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
  // `dev` looks each file up when it is asked for, so a rebuild needs no restart.
  const app = sirv(folder, {
    dev: true,
    etag: true,
    // The page carries its policy itself, but a worker takes it only from a header.
    setHeaders: (response) => response.setHeader('Content-Security-Policy', CONTENT_POLICY),
  });
  const server = createServer((request, response) =>
    routes(request, response, (error) => {
      if (!error) return app(request, response, () => answerUnknown(request, response));
      console.error(error);
      sendText(response, 500, 'The server failed. Its terminal says why.');
    }),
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
  return server;
}
