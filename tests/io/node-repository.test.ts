import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { hashOf } from '../../src/core/hash.ts';
import { blobRepository } from '../../src/io/browser-repository.ts';
import { hubSettings } from '../../src/io/node-hub.ts';
import { cacheFolder, packageRoot } from '../../src/io/node-paths.ts';
import { openNodeRepository } from '../../src/io/node-repository.ts';
import { FILE, givesWeights, ID, retryPolicy, scratch, tinyHub, WEIGHTS } from './hub-fixture.ts';

const open = (env: NodeJS.ProcessEnv, id = ID) => openNodeRepository(id, { env, retryPolicy });

describe('the Hugging Face cache', () => {
  it('is written as Python writes it', async () => {
    const { hub, env } = await tinyHub();
    const [source] = await (await open(env)).open([FILE]);
    const folder = path.join(env.HF_HUB_CACHE, 'models--lab--tiny');
    const commit = hub.commitOf(ID);
    expect(fs.readFileSync(path.join(folder, 'refs/main'), 'utf8')).toBe(commit);
    expect(source!.path).toBe(path.join(folder, 'snapshots', commit, FILE));
    expect(fs.readlinkSync(source!.path!)).toBe(path.join('../../blobs', hashOf(WEIGHTS)));
    expect(fs.readdirSync(path.join(folder, 'blobs'))).toEqual([hashOf(WEIGHTS)]);
  });

  it('is read offline as an older Python leaves it, with no listing and no links', async () => {
    const { hub, env } = await tinyHub();
    const folder = path.join(env.HF_HUB_CACHE, 'models--lab--tiny');
    const commit = 'a'.repeat(40);
    for (const part of ['refs', `snapshots/${commit}`])
      fs.mkdirSync(path.join(folder, part), { recursive: true });
    fs.writeFileSync(path.join(folder, 'refs/main'), commit);
    fs.writeFileSync(path.join(folder, 'snapshots', commit, FILE), WEIGHTS);
    const repository = await open({ ...env, HF_HUB_OFFLINE: '1' });
    expect([repository.revision, await givesWeights(repository)]).toEqual([commit, true]);
    expect(hub.requests).toEqual([]);
  });

  it('follows a new commit without downloading unchanged files, and outlasts the hub', async () => {
    const { hub, files, env } = await tinyHub();
    await givesWeights(await open(env));
    files['README.md'] = 'new';
    expect((await open(env)).revision).toBe(hub.commitOf(ID));
    await hub.close();
    const repository = await open(env);
    expect([repository.revision, await givesWeights(repository)]).toEqual([hub.commitOf(ID), true]);
    expect(hub.downloads()).toHaveLength(1);
    await expect((await open({ ...env, HF_HUB_OFFLINE: '1' })).open(['README.md'])).rejects.toThrow(
      /README.md of lab\/tiny is not in the cache.*HF_HUB_OFFLINE/,
    );
  });

  it.each([
    ['an equal file', WEIGHTS, 0],
    ['another file of its size', Buffer.alloc(WEIGHTS.length), 1],
  ])(
    "takes from another commit's snapshot, without a blob, only what is equal: %s",
    async (_, content, downloads) => {
      const { hub, env } = await tinyHub();
      const snapshot = path.join(env.HF_HUB_CACHE, 'models--lab--tiny/snapshots', 'a'.repeat(40));
      fs.mkdirSync(snapshot, { recursive: true });
      fs.writeFileSync(path.join(snapshot, FILE), content);
      expect(await givesWeights(await open(env))).toBe(true);
      expect(hub.downloads()).toHaveLength(downloads);
    },
  );

  it.each([403, 404])('names the cause when a mirror answers %d for the list of files', async (status) => {
    const { hub, env } = await tinyHub();
    hub.inject({ match: '/tree/', status, times: Infinity });
    await expect(open(env)).rejects.toThrow(`no list of the files of ${ID} (${status})`);
  });

  it('takes the commit that a mirror serves, where its API names one that it cannot list', async () => {
    const { hub, env } = await tinyHub();
    const sha = 'f'.repeat(40);
    hub.inject(
      { match: '/revision/', body: JSON.stringify({ sha }) },
      { match: `/tree/${sha}`, status: 404 },
    );
    const repository = await open(env);
    expect(repository.revision).toBe(hub.commitOf(ID));
    expect(await givesWeights(repository)).toBe(true);
  });

  it('replaces a file that was cut short in the cache', async () => {
    const { env } = await tinyHub();
    const [source] = await (await open(env)).open([FILE]);
    fs.truncateSync(source!.path!, 5);
    expect(await givesWeights(await open(env))).toBe(true);
  });

  it('opens a gated model with the saved login, which a redirect does not carry on', async () => {
    const { hub, env } = await tinyHub({ gated: { [ID]: 'hf_key' } });
    await expect(givesWeights(await open(env))).rejects.toMatchObject({ code: 'model-gated' });
    fs.writeFileSync(path.join(env.HF_HOME, 'token'), 'hf_key\n');
    await (await open(env)).open(['config.json']);

    const { hub: mirror } = await tinyHub();
    hub.inject({ status: 302, headers: { location: `${mirror.endpoint}/${ID}/resolve/main/${FILE}` } });
    expect(await givesWeights(await open(env))).toBe(true);
    expect(mirror.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
  });
});

describe('settings', () => {
  it.each([
    [{ XDG_CACHE_HOME: '/x' }, '/x/huggingface/hub'],
    [{ XDG_CACHE_HOME: '/x', HF_HOME: '/h' }, '/h/hub'],
    [{ HF_HOME: '/h', HF_HUB_CACHE: '/c' }, '/c'],
  ])('%o put the cache in %s', async (env, cache) => {
    expect((await hubSettings({ ...env, HF_TOKEN: 'hf_key' })).cache).toBe(path.resolve(cache));
  });

  it.each([
    { HF_TOKEN: 'secret\nx' },
    { HF_ENDPOINT: 'https://me:secret@hub.test' },
    { HF_ENDPOINT: 'secret' },
  ])('%o are refused without being shown', (env) =>
    expect(hubSettings(env)).rejects.toThrow(/^HF_(?!.*secret)/s),
  );

  it('locate our own folders', () => {
    expect(cacheFolder({ XDG_CACHE_HOME: '/x' })).toBe(path.resolve('/x/thinktwice'));
    expect(cacheFolder({ XDG_CACHE_HOME: '/x', THINKTWICE_CACHE: '/t' })).toBe(path.resolve('/t'));
    expect(packageRoot()).toBe(path.resolve(import.meta.dirname, '../..'));
  });
});

describe('a local folder', () => {
  it('is named by its content, here and in the page, and is hashed once', async () => {
    const folder = scratch();
    const env = { THINKTWICE_CACHE: scratch() };
    const file = path.join(folder, FILE);
    const weights = Buffer.alloc(2 ** 20, 1);
    fs.writeFileSync(file, weights);
    const { revision } = await open(env, folder);
    expect((await blobRepository('dropped', [[FILE, new Blob([weights])]])).revision).toBe(revision);
    expect((await open(env, file)).revision).toBe(revision);

    fs.writeFileSync(path.join(folder, 'eval.jsonl'), 'a log beside the model');
    const onProgress = vi.fn();
    expect((await openNodeRepository(folder, { env, onProgress })).revision).toBe(revision);
    expect(onProgress).not.toHaveBeenCalled();

    fs.writeFileSync(file, weights.fill(2));
    expect((await openNodeRepository(folder, { env, onProgress })).revision).not.toBe(revision);
    expect(onProgress).toHaveBeenCalled();
  });

  it('that is missing is not looked for on the hub', async () => {
    const { hub, env } = await tinyHub();
    await expect(open(env, './no/model')).rejects.toThrow('neither a folder nor a hub id');
    expect(hub.requests).toEqual([]);
  });
});
