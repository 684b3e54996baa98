import { readStudies } from '../../eval/read.ts';
import { opfsStore } from '../../io/opfs-store.ts';
import { blobSource } from '../../io/source.ts';
import { type Case, caseId } from '../../share/cases/case.ts';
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

export async function importCases(file: File): Promise<{ ids: string[]; isNew: boolean }> {
  const store = await opfsStore();
  const add = await readCases(blobSource(file.name, file));
  const stored = await Promise.all(add.map((item) => store.open(casePath(caseId(item)))));
  return { ids: await storeCases(store, add), isNew: stored.includes(undefined) };
}

/** Each log is a file, or a path in the browser's store. */
export async function mineLogs(logs: (File | string)[]): Promise<Mined> {
  const sources = logs.map(async (log) =>
    typeof log === 'string' ? logSource(await opfsStore(), log) : blobSource(log.name, log),
  );
  return mineCases(await readStudies(await Promise.all(sources)));
}
