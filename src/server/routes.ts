import type { IncomingMessage, ServerResponse } from 'node:http';
import { refusalOf } from './guard.ts';
import { answerHub, type HubRouteOptions } from './hub-routes.ts';

export type Middleware = (
  request: IncomingMessage,
  response: ServerResponse,
  next: (error?: unknown) => void,
) => void;

const HEADERS = {
  // Threads need the page to be isolated.
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Embedder-Policy': 'require-corp',
  'Cross-Origin-Resource-Policy': 'same-origin',
  'X-Content-Type-Options': 'nosniff',
};

export function sendText(response: ServerResponse, status: number, text: string): void {
  response.writeHead(status, { 'Content-Type': 'text/plain; charset=utf-8' }).end(`${text}\n`);
}

/** What Vite and `serve` share: refuses other sites, isolates the page, and answers /hub. */
export function thinktwiceRoutes(options: HubRouteOptions = {}): Middleware {
  return (request, response, next) => {
    for (const [name, value] of Object.entries(HEADERS)) response.setHeader(name, value);
    const route = /^\/hub(\/[^?]*)/.exec(request.url ?? '')?.[1];
    const refusal = refusalOf(request, route !== undefined);
    if (refusal) return sendText(response, 403, refusal);
    if (request.method !== 'GET' && request.method !== 'HEAD') {
      response.setHeader('Allow', 'GET, HEAD');
      return sendText(response, 405, 'This server only serves files.');
    }
    if (route === undefined) return next();
    answerHub(route, request, response, options).catch(next);
  };
}
