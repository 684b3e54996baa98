import type { IncomingMessage, ServerResponse } from 'node:http';
import { HUB_FILE, JUDGE_ROUTE } from '../share/site.ts';
import type { Judge } from '../grading/grade-text.ts';
import { refusalOf } from './guard.ts';
import { ISOLATION_HEADERS } from './headers.ts';
import { answerHub, type HubRouteOptions } from './hub-routes.ts';
import { answerJudge } from './judge-route.ts';

export interface RouteOptions extends HubRouteOptions {
  judge?: Judge;
}

export type Middleware = (
  request: IncomingMessage,
  response: ServerResponse,
  next: (error?: unknown) => void,
) => void;

export function sendText(response: ServerResponse, status: number, text: string): void {
  response.writeHead(status, { 'Content-Type': 'text/plain; charset=utf-8' }).end(`${text}\n`);
}

/** What Vite and `serve` share: refuses other sites, isolates the page, and answers /hub and the judge's route. */
export function thinktwiceRoutes({ judge, ...options }: RouteOptions = {}): Middleware {
  return (request, response, next) => {
    for (const [name, value] of Object.entries(ISOLATION_HEADERS)) response.setHeader(name, value);
    const route = /^\/hub(\/[^?]*)/.exec(request.url ?? '')?.[1];
    const refusal = refusalOf(request, route !== undefined);
    if (refusal) return sendText(response, 403, refusal);
    if (judge && request.method === 'POST' && request.url === `/${JUDGE_ROUTE}`)
      return void answerJudge(judge, request, response).catch(next);
    if (request.method !== 'GET' && request.method !== 'HEAD') {
      response.setHeader('Allow', 'GET, HEAD');
      return sendText(response, 405, 'This server only serves files.');
    }
    if (request.url === `/${HUB_FILE}`) {
      response
        .writeHead(200, { 'Content-Type': 'application/json' })
        .end(JSON.stringify({ endpoint: '/hub', judge: judge?.name }));
      return;
    }
    if (route === undefined) return next();
    answerHub(route, request, response, options).catch(next);
  };
}
