import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';

/** A folder, or content by path. */
export type FakeRepo = string | Record<string, string | Uint8Array>;

export interface Fault {
  /** Applies to requests whose address holds this text; by default, to downloads. */
  match?: string;
  /** 1 by default. */
  times?: number;
  status?: number;
  headers?: Record<string, string>;
  /** Sent in place of the real body. */
  body?: string | Uint8Array;
  /** Drops the connection after this many bytes. */
  cutAfter?: number;
  /** Sends this many bytes, and the rest once `until` resolves, or never. */
  stallAfter?: number;
  until?: Promise<unknown>;
  corrupt?: boolean;
  ignoreRange?: boolean;
}

export interface FakeHubOptions {
  /** By id; a dataset's key is "datasets/owner/name". Read at each request, so a change is a new commit. */
  repos: Record<string, FakeRepo>;
  /** The token that each gated repository needs. */
  gated?: Record<string, string>;
  /** Entries in each page of a listing. */
  pageSize?: number;
}

const LARGE_BYTES = 10_000;
const hash = (algorithm: string, ...parts: (string | Uint8Array)[]) =>
  parts.reduce((hasher, part) => hasher.update(part), createHash(algorithm)).digest('hex');

function contentOf(repo: FakeRepo): [string, Buffer][] {
  if (typeof repo !== 'string') return Object.entries(repo).map(([file, data]) => [file, Buffer.from(data)]);
  return readdirSync(repo, { recursive: true, encoding: 'utf8' })
    .filter((file) => statSync(path.join(repo, file)).isFile())
    .map((file) => [file.replaceAll(path.sep, '/'), readFileSync(path.join(repo, file))]);
}

function describeRepo(repo: FakeRepo) {
  const content = contentOf(repo);
  const tree = content.map(([file, bytes]) => ({
    type: 'file',
    path: file,
    size: bytes.length,
    oid: hash('sha1', `blob ${bytes.length}\0`, bytes),
    lfs: bytes.length >= LARGE_BYTES ? { oid: hash('sha256', bytes), size: bytes.length } : undefined,
  }));
  return { content: new Map(content), tree, commit: hash('sha1', JSON.stringify(tree)) };
}

async function send(response: ServerResponse, real: Uint8Array | string, fault: Fault = {}) {
  const body = Buffer.from(fault.body ?? real);
  if (fault.corrupt) body[body.length >> 1]! ^= 1;
  response.writeHead(fault.status ?? response.statusCode, {
    'content-length': body.length,
    ...fault.headers,
  });
  const pause = fault.cutAfter ?? fault.stallAfter;
  if (pause === undefined) return response.end(body);
  response.write(body.subarray(0, pause));
  if (fault.cutAfter !== undefined) return response.socket?.end();
  await (fault.until ?? once(response, 'close'));
  response.end(body.subarray(pause));
}

/** A stand-in for huggingface.co on loopback. Pages on any origin may use it. */
export async function startFakeHub({ repos, gated = {}, pageSize = 1000 }: FakeHubOptions) {
  const requests: { url: string; headers: IncomingHttpHeaders }[] = [];
  const faults: Fault[] = [];

  function takeFault(url: string) {
    const fault = faults.find(({ match = '/resolve/', times }) => times! > 0 && url.includes(match));
    if (fault) fault.times!--;
    return fault;
  }

  const server = createServer(({ url = '', headers }, response) => {
    requests.push({ url, headers });
    response.setHeader('access-control-allow-origin', '*').setHeader('access-control-expose-headers', '*');
    const fault = takeFault(url);
    if (fault?.status) return send(response, '', fault);
    const refuse = (status: number, code: string) =>
      response.writeHead(status, { 'x-error-code': code }).end();

    const { pathname, searchParams } = new URL(url, endpoint);
    const [, key = '', what, revision = 'main', file = ''] =
      /^\/(?:api\/(?:models\/)?)?((?:datasets\/)?[^/]+\/[^/]+)(?:\/(\w+)\/([^/]+)\/?(.*))?$/.exec(pathname) ??
      [];
    if (!repos[key]) return refuse(401, 'RepoNotFound');
    const { content, tree, commit } = describeRepo(repos[key]);
    if (revision !== 'main' && revision !== commit) return refuse(404, 'RevisionNotFound');

    if (what === 'tree') {
      const next = Number(searchParams.get('cursor')) + pageSize;
      if (next < tree.length)
        response.setHeader('link', `<${endpoint}${pathname}?cursor=${next}>; rel="next"`);
      return send(response, JSON.stringify(tree.slice(next - pageSize, next)), fault);
    }
    if (what !== 'resolve') return send(response, JSON.stringify({ id: key, sha: commit }), fault);

    if (gated[key] && headers.authorization !== `Bearer ${gated[key]}`) {
      return refuse(headers.authorization ? 403 : 401, 'GatedRepo');
    }
    const bytes = content.get(decodeURIComponent(file));
    if (!bytes) return refuse(404, 'EntryNotFound');
    response.setHeader('x-repo-commit', commit);
    const [, first, last] = (!fault?.ignoreRange && /^bytes=(\d+)-(\d*)$/.exec(headers.range ?? '')) || [];
    const [start, end] = [Number(first ?? 0), last ? Number(last) + 1 : bytes.length];
    if (first)
      response.setHeader('content-range', `bytes ${start}-${end - 1}/${bytes.length}`).statusCode = 206;
    return send(response, bytes.subarray(start, end), fault);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const endpoint = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  return {
    endpoint,
    requests,
    downloads: () => requests.filter(({ url }) => url.includes('/resolve/')),
    commitOf: (key: string) => describeRepo(repos[key]!).commit,
    /** Faults apply in the order given. */
    inject: (...added: Fault[]) => void faults.push(...added.map((fault) => ({ times: 1, ...fault }))),
    /** Variables that point the companion at this hub, with its caches in `folder`. */
    env: (folder: string) => ({
      HF_ENDPOINT: endpoint,
      HF_HOME: folder,
      HF_HUB_CACHE: path.join(folder, 'hub'),
      HF_HUB_OFFLINE: '0',
      THINKTWICE_CACHE: path.join(folder, 'thinktwice'),
    }),
    async close() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}

export type FakeHub = Awaited<ReturnType<typeof startFakeHub>>;
