import { existsSync } from 'node:fs';
import { UserError } from '../core/errors.ts';
import type { Watch } from '../core/progress.ts';
import { openFolder } from './node-folder.ts';
import { type NodeHubOptions, openNodeHub } from './node-hub.ts';
import { expandHome } from './node-paths.ts';
import type { Repository } from './repository.ts';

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
