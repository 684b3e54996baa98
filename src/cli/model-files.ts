import { existsSync } from 'node:fs';
import path from 'node:path';
import { UserError } from '../core/errors.ts';
import { fingerprint } from '../core/hash.ts';
import { expandHome } from '../io/node-paths.ts';
import { ONLY_A_PATH, openNodeRepository } from '../io/node-repository.ts';
import type { Repository } from '../io/repository.ts';
import { openAdapter } from '../models/adapter.ts';
import { DEFAULT_MODEL } from '../models/catalog.ts';
import { openTagged, partsOf } from '../models/gguf/choose.ts';
import { progressPrinter } from './progress.ts';

const isLocal = (name: string): boolean => existsSync(expandHome(name));

/** Naming one part of a split GGUF file names them all. */
async function openModel(name: string, revision?: string): Promise<Repository> {
  const open = (each: string): Promise<Repository> =>
    openNodeRepository(each, { revision, onProgress: progressPrinter() });
  if (!isLocal(name)) return openTagged(name, open);
  const parts: Repository[] = [];
  for (const part of partsOf(name).filter(isLocal)) parts.push(await open(part));
  if (parts.length <= 1) return parts[0] ?? open(name);
  const owner = (file: string): Repository => parts.find(({ files }) => files.has(file))!;
  return {
    name: path.basename(partsOf(name)[0]!),
    revision: fingerprint(parts.map(({ revision }) => revision)),
    files: new Map(parts.flatMap(({ files }) => [...files])),
    open: async (files) => (await Promise.all(files.map((file) => owner(file).open([file])))).flat(),
    missingBytes: async () => 0,
  };
}

async function baseOf(adapter: Repository): Promise<string | undefined> {
  const { name, baseName } = await openAdapter(adapter);
  if (!baseName || !ONLY_A_PATH.test(baseName) || isLocal(baseName)) return baseName;
  throw new UserError(
    'model-not-found',
    `The adapter ${name} was trained on the folder ${baseName}, which is not here. Name that model with --model.`,
  );
}

/** The files that `--model` and `--adapter` name. */
export async function openModelFiles(flags: {
  model?: string;
  revision?: string;
  adapter?: string;
}): Promise<{ repository: Repository; adapter?: Repository }> {
  const adapter = flags.adapter === undefined ? undefined : await openNodeRepository(flags.adapter);
  const model = flags.model ?? (adapter && (await baseOf(adapter))) ?? DEFAULT_MODEL;
  return { repository: await openModel(model, flags.revision), adapter };
}
