import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

/** Settings from the environment arrive with `~` unexpanded when they were quoted. */
export function expandHome(file: string): string {
  return file.replace(/^~(?=$|[\\/])/, () => homedir());
}

function userCacheFolder(env: NodeJS.ProcessEnv): string {
  return expandHome(env.XDG_CACHE_HOME || path.join('~', '.cache'));
}

/** Where the companion keeps what it can make again. Downloads go to the Hugging Face cache instead. */
export function cacheFolder(env: NodeJS.ProcessEnv = process.env): string {
  return path.resolve(expandHome(env.THINKTWICE_CACHE || path.join(userCacheFolder(env), 'thinktwice')));
}

/** `hubHome` and `hubCacheFolder` read the variables of Python's huggingface_hub, with its defaults. */
export function hubHome(env: NodeJS.ProcessEnv): string {
  return expandHome(env.HF_HOME || path.join(userCacheFolder(env), 'huggingface'));
}

export function hubCacheFolder(env: NodeJS.ProcessEnv = process.env): string {
  return path.resolve(
    expandHome(env.HF_HUB_CACHE || env.HUGGINGFACE_HUB_CACHE || path.join(hubHome(env), 'hub')),
  );
}

/** The folder of our package.json, whether this runs from src/ or dist/node/. */
export function packageRoot(): string {
  const here = path.dirname(fileURLToPath(import.meta.url));
  const aboveSource = path.resolve(here, '../..');
  return existsSync(path.join(aboveSource, 'package.json')) ? aboveSource : path.dirname(aboveSource);
}
