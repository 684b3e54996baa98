import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { UserError } from '../../src/core/errors.ts';
import type { Progress } from '../../src/core/progress.ts';
import { openBrowserRepository } from '../../src/io/browser-repository.ts';
import { memoryStore } from '../../src/io/memory-store.ts';
import { readText } from '../../src/io/source.ts';
import type { Fault, FakeHubOptions } from '../support/fake-hub.ts';
import { atBytes, FILE, gate, givesWeights, ID, retryPolicy, tinyHub, WEIGHTS } from './hub-fixture.ts';

async function setUp(options?: Partial<FakeHubOptions>) {
  const { hub, files } = await tinyHub(options);
  const store = memoryStore();
  const open = (id = ID, more = {}) =>
    openBrowserRepository(id, store, { endpoint: hub.endpoint, retryPolicy, ...more });
  return { hub, files, store, open, ranges: () => hub.downloads().map(({ headers }) => headers.range) };
}

describe('a download', () => {
  it('reports rising progress over all its files, and happens once', async () => {
    const { hub, open } = await setUp();
    const repository = await open();
    const paths = ['config.json', FILE];
    const total = WEIGHTS.length + 2;
    expect(await repository.missingBytes(paths)).toBe(total);
    const reports: Progress[] = [];
    const sources = await repository.open(paths, { onProgress: (report) => reports.push(report) });
    expect(sources.map(({ name }) => name)).toEqual(paths);
    expect(reports.at(-1)).toMatchObject({ done: total, total, unit: 'bytes' });
    expect(reports).toEqual(reports.toSorted((a, b) => a.done - b.done));
    expect(await repository.missingBytes(paths)).toBe(0);
    expect(await givesWeights(repository)).toBe(true);
    expect(hub.downloads()).toHaveLength(2);
  });

  it('can be cancelled, and resumes at the same byte', async () => {
    const { hub, open, ranges } = await setUp();
    hub.inject({ stallAfter: 70_000 });
    const stop = new AbortController();
    const watch = { ...atBytes(70_000, () => stop.abort()), signal: stop.signal };
    await expect(givesWeights(await open(), watch)).rejects.toMatchObject({ name: 'AbortError' });
    expect(await (await open()).missingBytes([FILE])).toBe(130_000);
    expect(await givesWeights(await open())).toBe(true);
    expect(ranges()).toEqual([undefined, 'bytes=70000-199999']);
  });

  it('gives the right bytes after any short run of passing faults', async () => {
    const fault = fc.oneof(
      fc.record({ cutAfter: fc.nat(WEIGHTS.length), ignoreRange: fc.boolean() }),
      fc.record({ status: fc.constantFrom(403, 408, 429, 500, 503) }),
    );
    const property = fc.asyncProperty(fc.array(fault, { maxLength: 3 }), async (faults) => {
      const { hub, open } = await setUp();
      hub.inject(...faults);
      return givesWeights(await open());
    });
    await fc.assert(property, { seed: 1, numRuns: 20 });
  });

  it('goes on through more cuts than it has tries, as long as it advances', async () => {
    const { hub, open } = await setUp();
    const repository = await open();
    const short = { status: 206, body: '' };
    for (let at = 0; at < 8; at++) hub.inject({ ...short, body: WEIGHTS.subarray(at, at + 1) }, short);
    expect(await givesWeights(repository)).toBe(true);
    expect(hub.downloads()).toHaveLength(17);
  });

  it('gives up a silent connection', async () => {
    const { hub, open } = await setUp();
    const { revision } = await open().then(async (first) => (await first.open(['config.json']), first));
    hub.inject({ stallAfter: 10, times: Infinity });
    const repository = await open(ID, { revision, retryPolicy: { delaysMs: [], idleTimeoutMs: 50 } });
    await expect(givesWeights(repository)).rejects.toThrow(/cut off|Can't reach/);
  });

  it.each([{ ratelimit: '"resolvers";r=0;t=42' }, { 'retry-after': '42' }])(
    'waits as %o asks',
    async (headers) => {
      const { hub, open } = await setUp();
      hub.inject({ status: 429, headers });
      const stop = new AbortController();
      const onProgress = ({ label }: Progress) =>
        void (label.includes('trying again in 42 s') && stop.abort());
      await expect(givesWeights(await open(), { onProgress, signal: stop.signal })).rejects.toThrow(/abort/i);
    },
  );

  it('fetches a damaged file once more', async () => {
    const { hub, open, ranges } = await setUp();
    hub.inject({ corrupt: true });
    expect(await givesWeights(await open())).toBe(true);
    expect(ranges()).toEqual([undefined, undefined]);
  });

  it.each<[string, Fault, RegExp]>([
    [FILE, { corrupt: true }, /damaged twice/],
    ['config.json', { corrupt: true }, /damaged twice/],
    [FILE, { body: '<h1>Sign in</h1>', headers: { 'content-type': 'text/html' } }, /error page/],
    ['config.json', { body: 'more than the listing says' }, /error page/],
    [FILE, { status: 206, body: 'x', headers: { 'content-range': 'bytes 9-9/200000' } }, /error page/],
    [FILE, { status: 503 }, /answered 503/],
    [FILE, { status: 429 }, /limiting requests/],
    [FILE, { status: 403, headers: { 'x-error-code': 'EgressLimitReached' } }, /EgressLimitReached/],
  ])('keeps nothing of %s after %o', async (file, fault, message) => {
    const { hub, store, open } = await setUp();
    hub.inject({ ...fault, times: Infinity });
    await expect((await open()).open([file])).rejects.toThrow(message);
    expect((await store.list('')).filter(({ size }) => size > 0)).toEqual([]);
  });

  it('stops at once on a full disk, and resumes when there is room', async () => {
    const { hub, store, open, ranges } = await setUp();
    const { append } = store;
    store.append = async (path) => {
      const file = await append(path);
      const fail = async (bytes: Uint8Array) => {
        await file.append(bytes.subarray(0, 1));
        throw new UserError('storage-full', 'Full.');
      };
      return Object.create(file, { append: { value: fail } });
    };
    await expect(givesWeights(await open())).rejects.toMatchObject({ code: 'storage-full' });
    expect(hub.downloads()).toHaveLength(1);
    store.append = append;
    expect(await givesWeights(await open())).toBe(true);
    expect(ranges()[1]).toBe('bytes=1-199999');
  });

  it('is shared by two that want it, and both see its progress', async () => {
    const { hub, open } = await setUp();
    const [one, two] = [gate(), gate()];
    hub.inject({ stallAfter: 70_000, until: Promise.all([one.opened, two.opened]) });
    const both = [one, two].map(async (seen) => givesWeights(await open(), atBytes(70_000, seen.open)));
    expect(await Promise.all(both)).toEqual([true, true]);
    expect(hub.downloads()).toHaveLength(1);
  });
});

describe('a repository in the browser', () => {
  it('keeps its revision, needs no network once stored, and can free its files', async () => {
    const { hub, files, store, open } = await setUp();
    const first = await open();
    await first.open(['config.json', FILE]);
    await first.release!([FILE]);
    files['README.md'] = 'a new commit';
    const asked = hub.requests.length;
    const again = await open();
    expect(again.revision).toBe(first.revision);
    expect(await readText((await again.open(['config.json']))[0]!)).toBe('{}');
    expect(hub.requests).toHaveLength(asked);
    expect(await again.missingBytes([FILE])).toBe(WEIGHTS.length);
    expect((await store.list('')).every(({ size }) => size < 1000)).toBe(true);
  });

  it('lists every page of a dataset, with odd names and empty files', async () => {
    const files = { 'data/é #1?.csv': 'a,b', empty: '', twin: 'a,b' };
    const { open } = await setUp({ repos: { 'datasets/lab/quiz': files }, pageSize: 2 });
    const repository = await open('lab/quiz', { kind: 'dataset' });
    const sources = await repository.open([...repository.files.keys()]);
    expect(await Promise.all(sources.map(readText))).toEqual(Object.values(files));
  });

  it('names what is unknown, gated or out of reach', async () => {
    const { hub, open } = await setUp({ gated: { [ID]: 'hf_key' } });
    await expect(open('lab/typo')).rejects.toThrow('no model lab/typo');
    await expect(open('../lab')).rejects.toThrow('not the id of a hub model');
    await expect(open(ID, { revision: 'v9' })).rejects.toThrow('no revision v9');
    await expect(open(ID, { revision: 'a/../../b' })).rejects.toThrow('not a branch');
    await expect((await open()).open(['other'])).rejects.toThrow('has no file other');
    await expect(givesWeights(await open())).rejects.toThrow(/gated.*HF_TOKEN/);
    await hub.close();
    await expect(open()).rejects.toThrow("Can't reach 127.0.0.1");
  });

  const entry = { type: 'file', path: 'a', size: 1, oid: '0'.repeat(40) };
  it.each([
    ['<html>', /did not answer as the hub does/],
    [JSON.stringify([{ ...entry, path: '../../a' }]), /did not answer as the hub does/],
    [JSON.stringify([{ ...entry, oid: '../a' }]), /did not answer as the hub does/],
    [JSON.stringify([{ ...entry, lfs: { oid: '*'.repeat(64) } }]), /gated/],
  ])('refuses the listing %s', async (body, message) => {
    const { hub, open } = await setUp();
    hub.inject({ match: '/tree/', body });
    await expect(open()).rejects.toThrow(message);
  });
});
