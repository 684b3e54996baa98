/** The hub's own protocol, answered from the Hugging Face cache. No header passes through either way. */
import type { IncomingMessage, ServerResponse } from 'node:http';
import { type ErrorCode, UserError } from '../core/errors.ts';
import { type Listing, RELAYED_ERROR } from '../io/hub-client.ts';
import { type NodeHubOptions, openNodeHub } from '../io/node-hub.ts';
import { sendHubFile, SupersededBytes } from './hub-file.ts';

export type HubRouteOptions = Pick<NodeHubOptions, 'env' | 'retryPolicy'>;

const ID = '(?<id>[^/]+(?:/[^/]+)?)';
const API = new RegExp(`^/api/(?<kind>model|dataset)s/${ID}(?:/(?<what>revision|tree)/(?<revision>[^/]+))$`);
const FILE = new RegExp(`^/(?:(?<kind>dataset)s/)?${ID}/resolve/(?<revision>[^/]+)/(?<file>.+)$`);

const STATUS: Partial<Record<ErrorCode, number>> = {
  'bad-input': 400,
  'model-gated': 403,
  'model-not-found': 404,
  'storage-full': 507,
};

function sendJson(response: ServerResponse, status: number, value: unknown): void {
  response.writeHead(status, { 'Content-Type': 'application/json' }).end(JSON.stringify(value));
}

function treeOf({ files }: Listing): object[] {
  return [...files].map(([path, { size, digest, gitId }]) => ({
    type: 'file',
    path,
    size,
    oid: gitId,
    ...(digest !== gitId && { lfs: { oid: digest, size } }),
  }));
}

function decode(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    throw new UserError('bad-input', 'The address is not valid.');
  }
}

export async function answerHub(
  route: string,
  request: IncomingMessage,
  response: ServerResponse,
  options: HubRouteOptions,
): Promise<void> {
  // The page's cancel stops the download, and keeps what has arrived.
  const leaving = new AbortController();
  const { signal } = leaving;
  response.on('close', () => leaving.abort());
  response.setHeader('Cache-Control', 'no-store');
  try {
    const parts = (API.exec(route) ?? FILE.exec(route))?.groups;
    if (!parts) throw new UserError('model-not-found', 'There is no such route.');
    const kind = parts.kind === 'dataset' ? 'dataset' : 'model';
    const revision = decode(parts.revision!);
    const repository = await openNodeHub(decode(parts.id!), { ...options, kind, revision, signal });
    if (parts.file) await sendHubFile(repository, decode(parts.file), request, response, signal);
    else if (parts.what === 'tree') sendJson(response, 200, treeOf(repository.listing));
    else sendJson(response, 200, { id: repository.name, sha: repository.revision });
  } catch (error) {
    // A page that is cut off asks for the rest, and then hears the cause.
    if (signal.aborted || response.headersSent || error instanceof SupersededBytes)
      return void response.destroy();
    if (!(error instanceof UserError)) throw error;
    response.setHeader('X-Error-Code', RELAYED_ERROR);
    sendJson(response, STATUS[error.code] ?? 502, { code: error.code, error: error.message });
  }
}
