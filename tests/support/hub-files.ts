import { createWriteStream, existsSync } from 'node:fs';
import { mkdir, rename } from 'node:fs/promises';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import { hubSettings } from '../../src/io/node-hub-settings.ts';
import { cacheFolder } from '../../src/io/node-paths.ts';

/** A folder with these files of a model. A mirror may serve a model's files and not the listing that we ask for. */
export async function hubFiles(id: string, files: string[]) {
  const { endpoint } = await hubSettings();
  const get = async (route: string) => {
    const response = await fetch(`${endpoint}/${route}`);
    if (!response.ok) throw new Error(`${route} answered ${response.status}`);
    return response;
  };
  const { sha } = await (await get(`api/models/${id}`)).json();
  const folder = path.join(cacheFolder(), 'test-models', id, sha);
  await mkdir(folder, { recursive: true });
  for (const file of files) {
    const place = path.join(folder, file);
    if (existsSync(place)) continue;
    await pipeline((await get(`${id}/resolve/${sha}/${file}`)).body, createWriteStream(`${place}.part`));
    await rename(`${place}.part`, place);
  }
  return folder;
}
