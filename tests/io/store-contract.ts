/** What every store must do. It needs no test runner, so that a browser's worker can run it too. */
import { readText } from '../../src/io/source.ts';
import type { Store } from '../../src/io/store.ts';

const bytes = (text: string) => new TextEncoder().encode(text);
const textAt = async (store: Store, path: string) => readText((await store.open(path))!);
const listed = async (store: Store, folder: string) =>
  (await store.list(folder)).map(({ path, size }) => `${path} ${size}`).sort();
const failure = (work: Promise<unknown>) =>
  work.then(
    () => 'no failure',
    (error) => (error.name === 'UserError' ? error.code : error.name),
  );

async function* pieces(...items: (string | Error)[]) {
  for (const item of items) {
    if (item instanceof Error) throw item;
    yield bytes(item);
  }
}

export const STORE_CONTRACT: Record<string, { run(store: Store): Promise<unknown>; gives: unknown }> = {
  'reads by range, and not past the end': {
    async run(store) {
      await store.write('a/b/é 1.bin', pieces('ab', '', 'cd'));
      const source = (await store.open('a/b/é 1.bin'))!;
      return [source.name, source.size, [...(await source.read(1, 2))], await failure(source.read(3, 2))];
    },
    gives: ['é 1.bin', 4, [98, 99], 'damaged-file'],
  },
  'takes a missing file calmly': {
    async run(store) {
      await store.remove('no/file');
      return [(await store.open('no/file')) === undefined, await store.list('no')];
    },
    gives: [true, []],
  },
  'leaves the old file, and nothing else, after a failed write': {
    async run(store) {
      await store.write('file', bytes('old'));
      const failed = await failure(store.write('file', pieces('newer', new RangeError())));
      return [failed, await textAt(store, 'file'), await listed(store, '')];
    },
    gives: ['RangeError', 'old', ['file 3']],
  },
  'keeps one of two writes at once whole': {
    async run(store) {
      await Promise.all([store.write('file', pieces('a', 'a', 'a')), store.write('file', pieces('b', 'b'))]);
      return ['aaa', 'bb'].includes(await textAt(store, 'file'));
    },
    gives: true,
  },
  'appends and truncates while a reader is open': {
    async run(store) {
      await store.write('log', bytes('one'));
      const early = (await store.open('log'))!;
      const file = await store.append('log');
      await file.append(bytes(' torn'));
      await file.truncate(4);
      await file.append(bytes('two'));
      await file.flush();
      const seen = [file.size, await readText(early), await textAt(store, 'log')];
      await file.close();
      return seen;
    },
    gives: [7, 'one', 'one two'],
  },
  'renames into a new folder, and over a file': {
    async run(store) {
      await store.write('x', bytes('1'));
      await store.write('y', bytes('22'));
      await store.rename('x', 'new/z');
      await store.rename('y', 'new/z');
      return listed(store, '');
    },
    gives: ['new/z 2'],
  },
  'lists and removes a folder, but not its namesakes': {
    async run(store) {
      for (const path of ['m/a', 'm/deep/b', 'm2/c']) await store.write(path, bytes('x'));
      const before = await listed(store, 'm');
      await store.remove('m');
      return [before, await listed(store, '')];
    },
    gives: [['m/a 1', 'm/deep/b 1'], ['m2/c 1']],
  },
  'refuses a path that leads outside': {
    run: (store) =>
      Promise.all(['../x', '/x', 'a/../../x', '..\\x'].map((path) => failure(store.open(path)))),
    gives: Array(4).fill('bad-input'),
  },
  'gives a lock to one holder, and lets a waiter give up': {
    async run(store) {
      const release = await store.lock('a/log');
      const stop = new AbortController();
      const waiting = failure(store.lock('a/log', { wait: true, signal: stop.signal }));
      const refused = await failure(store.lock('a/log'));
      stop.abort();
      const seen = [refused, await waiting, await listed(store, '')];
      await release();
      const second = await store.lock('a/log');
      await release();
      seen.push(await failure(store.lock('a/log')));
      await second();
      return seen;
    },
    gives: ['locked', 'AbortError', [], 'locked'],
  },
  'lets waiters in one at a time': {
    async run(store) {
      await store.write('tally', bytes(''));
      const add = async () => {
        const release = await store.lock('tally', { wait: true });
        await store.write('tally', bytes(`${await textAt(store, 'tally')}|`));
        await release();
      };
      await Promise.all([add(), add(), add(), add()]);
      return textAt(store, 'tally');
    },
    gives: '||||',
  },
};
