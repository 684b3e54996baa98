/** What is kept between runs. Deleting .cache/bench makes it all anew. */
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { hashOf } from '../src/core/hash.ts';

export const ROOT = path.resolve(import.meta.dirname, '..');
export const CACHE = path.join(ROOT, '.cache', 'bench');

export function folderOf(model: string): string {
  const local = existsSync(model) && `${path.resolve(model)} ${statSync(model).mtimeMs}`;
  const folder = path.join(CACHE, `${path.basename(model)}-${hashOf(local || model).slice(0, 6)}`);
  mkdirSync(folder, { recursive: true });
  return folder;
}

/** `name` must tell apart all that the value depends on, besides the model. */
export async function kept<T>(model: string, name: string, find: () => Promise<T>): Promise<T> {
  const file = path.join(folderOf(model), `${name}.json`);
  if (!existsSync(file)) writeFileSync(file, JSON.stringify(await find()));
  return JSON.parse(readFileSync(file, 'utf8'));
}
