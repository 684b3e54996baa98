import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { onDisk } from '../../src/io/disk.ts';
import { LOCK_SUFFIX } from '../../src/io/disk-lock.ts';
import { diskStore, fileSource } from '../../src/io/disk-store.ts';
import { memoryStore } from '../../src/io/memory-store.ts';
import { scratch } from './hub-fixture.ts';
import { STORE_CONTRACT } from './store-contract.ts';

describe.each([
  ['memory', memoryStore],
  ['disk', () => diskStore(scratch())],
])('the %s store', (_name, create) => {
  it.each(Object.entries(STORE_CONTRACT))('%s', async (_title, { run, gives }) => {
    expect(await run(create())).toEqual(gives);
  });
});

describe('a lock on disk', () => {
  function age(folder: string, minutes: number) {
    const lock = path.join(folder, `log${LOCK_SUFFIX}`);
    const then = new Date(Date.now() - minutes * 60_000);
    fs.utimesSync(path.join(lock, fs.readdirSync(lock)[0]!), then, then);
  }

  it('stays with a blocked process, and goes to one taker once that is killed', async () => {
    const folder = scratch();
    const program = `
      const { diskStore } = await import(${JSON.stringify(new URL('../../src/io/disk-store.ts', import.meta.url))});
      await diskStore(${JSON.stringify(folder)}).lock('log');
      process.stdout.write('held', () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0));`;
    const holder = spawn(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', program]);
    onTestFinished(() => void holder.kill('SIGKILL'));
    await once(holder.stdout, 'data');
    age(folder, 60);
    await expect(diskStore(folder).lock('log')).rejects.toThrow(`in use by process ${holder.pid}`);

    holder.kill('SIGKILL');
    await once(holder, 'exit');
    const tries = await Promise.allSettled(Array.from({ length: 8 }, () => diskStore(folder).lock('log')));
    const taken = tries.filter((each) => each.status === 'fulfilled');
    expect(taken).toHaveLength(1);
    await taken[0]!.value();
    expect(fs.readdirSync(folder)).toEqual([]);
  });

  it("stays with another machine's process until that has long been silent", async () => {
    const folder = scratch();
    const claim = JSON.stringify({ version: 1, host: 'gpu-box', namespace: '', pid: 7 });
    await diskStore(folder).write(`log${LOCK_SUFFIX}/claim`, Buffer.from(claim));
    age(folder, 5);
    await expect(diskStore(folder).lock('log')).rejects.toThrow(/process 7 on gpu-box.*remove/);
    age(folder, 11);
    await expect(diskStore(folder).lock('log')).resolves.toBeTypeOf('function');
  });
});

describe('a log that is reached through a link', () => {
  function linked() {
    const folder = scratch();
    const link = (name: string, target: string) => fs.symlinkSync(target, path.join(folder, name));
    link('to-log', 'runs/log');
    link('to-link', path.join(folder, 'to-log'));
    link('to-runs', 'runs');
    return { folder, store: diskStore(folder) };
  }

  it.each(['to-log', 'to-link', 'to-runs/log'])('has one lock: %s', async (name) => {
    for (const [first, second] of [
      [name, 'runs/log'],
      ['runs/log', name],
    ] as const) {
      const { store } = linked();
      const release = await store.lock(first);
      await expect(store.lock(second), 'before the log exists').rejects.toMatchObject({ code: 'locked' });
      await store.write('runs/log', Buffer.from('one'));
      await expect(store.lock(second)).rejects.toMatchObject({ code: 'locked' });
      await release();
      await expect(store.lock(second)).resolves.toBeTypeOf('function');
    }
  });

  it('is written where the link points', async () => {
    const { folder, store } = linked();
    await store.write('to-link', Buffer.from('one'));
    expect(fs.readFileSync(path.join(folder, 'runs/log'), 'utf8')).toBe('one');
    expect(fs.lstatSync(path.join(folder, 'to-link')).isSymbolicLink()).toBe(true);
  });

  it('is not overwritten by a second writer that came by a hard link', async () => {
    const { folder, store } = linked();
    const first = await store.append('log');
    fs.linkSync(path.join(folder, 'log'), path.join(folder, 'twin'));
    const second = await store.append('twin');
    await first.append(Buffer.from('one'));
    await expect(second.append(Buffer.from('two'))).rejects.toMatchObject({ code: 'locked' });
    await Promise.all([first.close(), second.close()]);
    expect(fs.readFileSync(path.join(folder, 'log'), 'utf8')).toBe('one');
  });

  it('is refused where the links form a loop', async () => {
    const { folder, store } = linked();
    fs.symlinkSync('loop', path.join(folder, 'loop'));
    await expect(store.lock('loop')).rejects.toThrow('its links form a loop');
  });
});

describe('a file on disk', () => {
  it.each([
    ['EROFS', 'the disk is read-only'],
    ['EACCES', 'permission is denied'],
    ['ENOSPC', 'the disk is full'],
    ['EDQUOT', 'your disk quota is used up'],
  ])('in a cache that fails with %s is given that cause, and the way out', async (code, cause) => {
    const cache = path.join(scratch(), '.cache', 'thinktwice');
    vi.stubEnv('THINKTWICE_CACHE', cache);
    // As Node does, whose recursive form reports the `stat` that follows the failure.
    vi.spyOn(fs.promises, 'mkdir').mockImplementation(async (_, options) => {
      throw Object.assign(new Error(), { code: options ? 'ENOENT' : code });
    });
    onTestFinished(() => void vi.unstubAllEnvs().restoreAllMocks());
    const message = new RegExp(`${cause}.* Set THINKTWICE_CACHE`);
    await expect(diskStore(cache).write('a/b', Buffer.from('b'))).rejects.toThrow(message);
    await expect(diskStore(cache).lock('a/b')).rejects.toThrow(message);
  });

  it('is refused by name when it is missing or a folder', async () => {
    await expect(fileSource(path.join(scratch(), 'gone'))).rejects.toThrow(/gone: there is no such file/);
    await expect(fileSource(scratch())).rejects.toThrow('it is a folder');
  });

  it('is not read on once it was replaced', async () => {
    const store = diskStore(scratch());
    await store.write('file', Buffer.from('old'));
    const source = await store.open('file');
    await store.write('file', Buffer.from('new'));
    await expect(source!.read(0, 3)).rejects.toThrow('changed while it was being read');
  });

  it.each(['ENOSPC', 'EDQUOT'])('reports %s as full storage', async (code) => {
    const write = onDisk('write', 'file', () => Promise.reject(Object.assign(new Error(), { code })));
    await expect(write).rejects.toMatchObject({ code: 'storage-full' });
  });
});
