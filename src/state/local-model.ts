/** Turns what the user dropped or picked into a choice of model or adapter. */
import type { CatalogAdapter } from '../models/catalog.ts';
import type { Origin } from '../worker/model-files.ts';
import { chooseModel, sizeTask } from './model.ts';
import { UserError } from '../core/errors.ts';

const ADAPTER_FILES = ['adapter_config.json', 'adapter_model.safetensors', 'thinktwice.json'];

/** A model's files lie at the top of its folder, so checkpoints and logs below are left unread. */
async function filesIn(folder: FileSystemDirectoryEntry): Promise<File[]> {
  const reader = folder.createReader();
  const files: File[] = [];
  for (;;) {
    const entries = await new Promise<FileSystemEntry[]>((resolve, reject) =>
      reader.readEntries(resolve, reject),
    );
    if (entries.length === 0) return files;
    for (const entry of entries.filter(({ isFile }) => isFile) as FileSystemFileEntry[]) {
      files.push(await new Promise<File>((resolve, reject) => entry.file(resolve, reject)));
    }
  }
}

export function chooseFiles(
  picked: File[],
  folder = picked[0]?.webkitRelativePath.split('/')[0],
): Promise<void> {
  const top = picked.filter(
    ({ webkitRelativePath }) => webkitRelativePath.replace(/^\//, '').split('/').length <= 2,
  );
  const names = top.map(({ name }) => name).sort();
  const isAdapter = names.includes(ADAPTER_FILES[0]!) && !names.includes('config.json');
  const id =
    folder || (names.find((name) => /\.gguf$/i.test(name)) ?? `local ${isAdapter ? 'adapter' : 'model'}`);
  const origin: Origin = { id, files: top.map((file) => [file.name, file]) };
  return chooseModel(isAdapter ? { adapter: origin } : origin);
}

function droppedFolder({ items }: DataTransfer): FileSystemDirectoryEntry | undefined {
  const entry = items[0]?.webkitGetAsEntry();
  return entry?.isDirectory ? (entry as FileSystemDirectoryEntry) : undefined;
}

export function holdsModelFiles(drop: DataTransfer): boolean {
  return (
    Boolean(droppedFolder(drop)) ||
    [...drop.files].some(({ name }) => /\.gguf$|^(adapter_)?config\.json$/i.test(name))
  );
}

/** Call it during the drop event, after which the browser empties the transfer. */
export async function chooseDropped(drop: DataTransfer): Promise<void> {
  const folder = droppedFolder(drop);
  return folder ? chooseFiles(await filesIn(folder), folder.name) : chooseFiles([...drop.files]);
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
    await chooseModel({ id: base, adapter: { id: folder.split('/').at(-1)!, files } });
}
