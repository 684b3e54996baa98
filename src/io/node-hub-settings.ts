import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { UserError } from '../core/errors.ts';
import { expandHome, hubCacheFolder, hubHome } from './node-paths.ts';

export interface HubSettings {
  cache: string;
  endpoint: string;
  token?: string;
  offline: boolean;
}

const isOn = (value = ''): boolean => /^(1|on|yes|true)$/i.test(value);

/** Reads the variables of Python's huggingface_hub, with its defaults. */
export async function hubSettings(env: NodeJS.ProcessEnv = process.env): Promise<HubSettings> {
  const endpoint = env.HF_ENDPOINT || 'https://huggingface.co';
  if (!/^https?:\/\/[^@]+$/i.test(endpoint) || !URL.canParse(endpoint)) {
    throw new UserError(
      'bad-input',
      'HF_ENDPOINT must be an http or https address, without a password in it.',
    );
  }
  const saved = (): Promise<string> =>
    readFile(expandHome(env.HF_TOKEN_PATH || path.join(hubHome(env), 'token')), 'utf8').catch(() => '');
  const token = isOn(env.HF_HUB_DISABLE_IMPLICIT_TOKEN)
    ? ''
    : (env.HF_TOKEN || env.HUGGING_FACE_HUB_TOKEN || (await saved())).trim();
  if (!/^[!-~]*$/.test(token)) {
    throw new UserError('bad-input', 'HF_TOKEN or the saved login holds a character that no token has.');
  }
  return {
    cache: hubCacheFolder(env),
    endpoint,
    token: token || undefined,
    offline: isOn(env.HF_HUB_OFFLINE || env.TRANSFORMERS_OFFLINE),
  };
}
