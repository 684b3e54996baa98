/** Turns what the user dropped or picked into a choice of model or adapter. */
import { UserError } from '../../core/errors.ts';
import type { CatalogAdapter } from '../../models/catalog.ts';
import type { Origin } from '../../worker/model-files.ts';
import { chooseModel, shortName, sizeTask } from '../model.ts';

const ADAPTER_FILES = ['adapter_config.json', 'adapter_model.safetensors', 'thinktwice.json'];

export function chooseFiles(files: File[], folder?: string): Promise<void> {
  const names = files.map(({ name }) => name).sort();
  const isAdapter = names.includes(ADAPTER_FILES[0]!) && !names.includes('config.json');
  const id =
    folder || (names.find((name) => /\.gguf$/i.test(name)) ?? `local ${isAdapter ? 'adapter' : 'model'}`);
  const origin: Origin = { id, files: files.map((file) => [file.name, file]) };
  return chooseModel(isAdapter ? { adapter: origin } : origin);
}

/** Fetches an adapter that ships with the page, and chooses it with its base. */
export async function chooseStarter({ folder, base }: CatalogAdapter): Promise<void> {
  const files: [string, Blob][] = [];
  await sizeTask.start(async ({ signal }) => {
    for (const name of ADAPTER_FILES) {
      const response = await fetch(new URL(`${folder}/${name}`, document.baseURI), { signal });
      if (!response.ok) throw new UserError('download-failed', `${name} of the adapter did not download.`);
      files.push([name, await response.blob()]);
    }
  });
  if (files.length === ADAPTER_FILES.length)
    await chooseModel({ id: base, adapter: { id: shortName(folder), files } });
}
