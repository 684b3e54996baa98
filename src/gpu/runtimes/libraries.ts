/** Finds out which shared libraries a Linux machine lacks. */
import { spawnSync } from 'node:child_process';
import { messageOf } from '../../core/errors.ts';

/** The libraries that the dynamic linker says, somewhere in `text`, it could not find. */
export function unfoundIn(text: string): string[] {
  const names = text.matchAll(/([\w.+-]+\.so[\d.]*)(?:: cannot open shared object file| => not found)/g);
  return [...new Set(Array.from(names, ([, name]) => name!))];
}

/** Whether the linker finds a library and all that it needs. One that it finds is then refused as no Node addon. */
export function canLoad(library: string): boolean {
  try {
    process.dlopen({ exports: {} }, library);
    return true;
  } catch (error) {
    return unfoundIn(messageOf(error)).length === 0;
  }
}

/** What the linker would load for a file, without running any of it. Empty where there is no ldd. */
export const lddOf = (file: string): string => spawnSync('ldd', [file], { encoding: 'utf8' }).stdout ?? '';
