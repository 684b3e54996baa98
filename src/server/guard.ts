import type { IncomingMessage } from 'node:http';

/** Why a request is refused: the server holds the user's token, so no other site may use it. */
export function refusalOf({ headers, method }: IncomingMessage, isHub: boolean): string | undefined {
  // Another site can point its own name at loopback.
  if (!/^(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/i.test(headers.host ?? '')) {
    return 'This server answers only as localhost.';
  }
  const site = headers['sec-fetch-site'] ?? 'none';
  const foreign =
    (site !== 'none' && site !== 'same-origin') ||
    (headers.origin !== undefined && headers.origin !== `http://${headers.host}`);
  // A shared link is clicked on another site.
  const opensApp = !isHub && method === 'GET' && headers['sec-fetch-dest'] === 'document';
  return foreign && !opensApp ? 'This server answers only its own page.' : undefined;
}
