import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { blobRepository } from '../../src/io/browser-repository.ts';

export const fixturePath = (name: string) => path.join(import.meta.dirname, '../fixtures', name);

export const readFixture = (name: string) => JSON.parse(readFileSync(fixturePath(name), 'utf8'));

/** A model among the fixtures, with some files replaced, added or (as undefined) removed. */
export function fixtureRepository(
  name: string,
  changes: Record<string, string | Uint8Array | undefined> = {},
) {
  const folder = fixturePath(name);
  const files = Object.fromEntries(
    readdirSync(folder).map((file) => [file, readFileSync(path.join(folder, file))]),
  );
  const kept = Object.entries({ ...files, ...changes }).filter(([, content]) => content !== undefined);
  return blobRepository(
    name,
    kept.map(([file, content]) => [file, new Blob([content as BlobPart])] as const),
  );
}
