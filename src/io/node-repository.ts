import { existsSync } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';
import { z } from 'zod';
import { UserError } from '../core/errors.ts';
import { hashOf } from '../core/hash.ts';
import type { Watch } from '../core/progress.ts';
import { ifPresent, onDisk } from './disk.ts';
import { diskStore, fileSource, SPOOL_LIMITS } from './disk-store.ts';
import { sha256Schema } from './hub-client.ts';
import { type NodeHubOptions, openNodeHub } from './node-hub.ts';
import { cacheFolder, expandHome } from './node-paths.ts';
import { type HashMemo, type LocalOptions, localRepository, type Repository } from './repository.ts';
import { type ByteSource, readJsonOrNothing } from './source.ts';

const MAX_ENTRIES = 10_000;
/** Smaller files are quick to hash, and can change within one tick of the disk's clock. */
const REMEMBER_FROM_BYTES = 2 ** 20;
const memoSchema = z.object({ version: z.literal(1), stamp: z.string(), sha256: sha256Schema });

/** Remembers a file's hash for as long as the file is untouched. */
function diskMemo(env?: NodeJS.ProcessEnv): HashMemo {
  const store = diskStore(cacheFolder(env));
  return async (source, compute) => {
    if (!source.path || source.size < REMEMBER_FROM_BYTES) return compute();
    const { size, ino, mtimeNs, ctimeNs } = await fs.stat(source.path, { bigint: true });
    const stamp = [size, ino, mtimeNs, ctimeNs].join(' ');
    const file = `hashes/${hashOf(source.path)}.json`;
    const known = memoSchema.safeParse(await readJsonOrNothing(await store.open(file))).data;
    if (known?.stamp === stamp) return known.sha256;
    const memo = { version: 1, stamp, sha256: await compute() };
    // If the hash can't be saved, the next start is only slower.
    await store.write(file, new TextEncoder().encode(JSON.stringify(memo))).catch(() => undefined);
    return memo.sha256;
  };
}

async function sourcesBelow(root: string): Promise<Map<string, ByteSource>> {
  const sources = new Map<string, ByteSource>();
  const folders = [''];
  let entries = 0;
  for (const folder of folders) {
    for (const entry of await fs.readdir(path.join(root, folder), { withFileTypes: true })) {
      if (entry.name.startsWith('.')) continue;
      if (++entries > MAX_ENTRIES) {
        throw new UserError(
          'bad-input',
          `${root} holds more than ${MAX_ENTRIES} files. Name a folder within it.`,
        );
      }
      const name = folder + entry.name;
      const file = path.join(root, name);
      if (entry.isDirectory()) folders.push(`${name}/`);
      else if ((await ifPresent(fs.stat(file)))?.isFile()) sources.set(name, await fileSource(file));
    }
  }
  return sources;
}

/** A pipe without an extension is taken for GGUF, the only format that holds a whole model in one file. */
async function oneFile(file: string, name: string): Promise<Map<string, ByteSource>> {
  const source = await fileSource(file, SPOOL_LIMITS.large);
  return new Map([[source.path || path.extname(name) ? name : `${name}.gguf`, source]]);
}

/** A folder, or one file as a repository of its own. */
async function openFolder(
  place: string,
  options: LocalOptions & { env?: NodeJS.ProcessEnv },
): Promise<Repository> {
  const name = path.basename(path.resolve(place));
  const sources = await onDisk('read', place, async () =>
    (await fs.stat(place)).isDirectory() ? sourcesBelow(place) : oneFile(place, name),
  );
  return localRepository(name, sources, options, diskMemo(options.env));
}

export const ONLY_A_PATH = /^[.~/]|\\|\/.*\/|\/$/;

/** What is on disk under this name, or else the hub's repository. Progress is that of hashing local files. */
export async function openNodeRepository(
  nameOrFolder: string,
  options: NodeHubOptions & Watch = {},
): Promise<Repository> {
  const place = expandHome(nameOrFolder);
  if (existsSync(place)) return openFolder(place, options);
  if (!ONLY_A_PATH.test(nameOrFolder)) return openNodeHub(nameOrFolder, options);
  throw new UserError('model-not-found', `${nameOrFolder} is neither a folder nor a hub id (owner/name).`);
}
