import { readStudies } from '../../eval/read.ts';
import { opfsStore } from '../../io/opfs-store.ts';
import { blobSource } from '../../io/source.ts';
import type { Case } from '../../share/cases/case.ts';
import { mineCases, type Mined } from '../../share/cases/mine.ts';
import { casePath, readCases, storeCases, storedCases } from '../../share/cases/store.ts';
import { logSource } from '../log-files.ts';
import { discard } from '../storage/bin.ts';

export async function listCases(): ReturnType<typeof storedCases> {
  return storedCases(await opfsStore());
}

export async function changeCases({ add, remove }: { add: Case[]; remove?: string }): Promise<string[]> {
  return storeCases(await opfsStore(), add, remove);
}

export async function removeCase(id: string): Promise<string> {
  return discard(await opfsStore(), casePath(id));
}

/** One bad file keeps all of them out. */
export async function importCases(files: File[]): Promise<string[]> {
  const read = await Promise.all(files.map((file) => readCases(blobSource(file.name, file))));
  return changeCases({ add: read.flat() });
}

/** Each log is a file, or a path in the browser's store. */
export async function mineLogs(logs: (File | string)[]): Promise<Mined> {
  const sources = logs.map(async (log) =>
    typeof log === 'string' ? logSource(await opfsStore(), log) : blobSource(log.name, log),
  );
  return mineCases(await readStudies(await Promise.all(sources)));
}
