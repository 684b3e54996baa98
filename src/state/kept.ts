/** The small things that the page keeps in the browser's key-value storage. */
import { attempt } from 'es-toolkit/util/attempt';
import type { PersistOptions } from 'zustand/middleware';
import { UserError } from '../core/errors.ts';
import { createTask } from './task.ts';

const VERSION = 1;

type Area = 'localStorage' | 'sessionStorage';

/** Says that the last change was not kept. */
export const keepTask = createTask();

export function readKept(key: string, area: Area = 'localStorage'): unknown {
  return (
    attempt(() => (JSON.parse(globalThis[area].getItem(key)!) as { state: unknown }).state)[1] ?? undefined
  );
}

/** A full storage must not stop the page, whose state is then only in memory. */
export function writeKept(key: string, state: unknown, area: Area = 'localStorage'): void {
  const [error] = attempt(() => globalThis[area].setItem(key, JSON.stringify({ state, version: VERSION })));
  if (!(error instanceof DOMException)) return;
  void keepTask.start(async () => {
    throw new UserError(
      'storage-full',
      'Your latest settings will not be there in a new tab. Share keeps them in a link.',
    );
  });
}

/** The options with which a store keeps a part of its state under a key. */
export function keptAs<State, Part>(
  name: string,
  partialize: (state: State) => Part,
): PersistOptions<State, Part> {
  return {
    name,
    version: VERSION,
    partialize,
    storage: {
      getItem: (key) => ({ state: (readKept(key) ?? {}) as Part, version: VERSION }),
      setItem: (key, { state }) => writeKept(key, state),
      removeItem: (key) => localStorage.removeItem(key),
    },
  };
}
