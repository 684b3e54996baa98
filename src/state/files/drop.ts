/** Takes the files that are dropped or chosen anywhere on the page. The importer loads when it is first needed. */
import type { FileKind } from '../../worker/jobs/recognise.ts';
import { createTask, queueOn } from '../task.ts';

export const importTask = createTask();
const inTurn = queueOn(importTask);

export interface Offer {
  /** What the place that took the files asks for. It decides only where their content does not. */
  expected?: FileKind;
  /** Takes the files of that kind, in place of the importer. */
  onExpected?: (files: File[]) => Promise<void>;
}

/** A folder's files that belong together lie at its top, so checkpoints and logs below are left unread. */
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

function open(read: () => File[] | Promise<File[]>, offer: Offer, folder?: string): Promise<void> {
  return inTurn(async (watch) =>
    (await import('./importer.ts')).importFiles(await read(), { ...offer, folder }, watch),
  );
}

export function openChosen(chosen: File[], offer: Offer = {}): Promise<void> {
  const partsOf = ({ webkitRelativePath }: File): string[] => webkitRelativePath.split('/').filter(Boolean);
  const top = chosen.filter((file) => partsOf(file).length <= 2);
  return open(() => top, offer, chosen[0] && partsOf(chosen[0])[0]);
}

/** Call it during the drop event, after which the browser empties the transfer. */
export function openDropped({ items, files }: DataTransfer, offer: Offer = {}): void {
  const entries = [...items].filter(({ kind }) => kind === 'file').map((item) => item.webkitGetAsEntry());
  const loose = [...files].filter((_, at) => !entries[at]?.isDirectory);
  if (loose.length > 0) void open(() => loose, offer);
  for (const entry of entries)
    if (entry?.isDirectory) void open(() => filesIn(entry as FileSystemDirectoryEntry), offer, entry.name);
}
