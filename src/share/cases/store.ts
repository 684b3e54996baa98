/** A user's own cases in a store: a file for each, named by its content. */
import { UserError } from '../../core/errors.ts';
import type { ByteSource } from '../../io/source.ts';
import type { Store } from '../../io/store.ts';
import { decodeText } from '../../tasks/rows/text.ts';
import { type Case, caseId, checkCasesSize, parseCases, writeCases } from './case.ts';

export async function readCases(source: ByteSource): Promise<Case[]> {
  checkCasesSize(source.name, source.size);
  return parseCases(decodeText(source.name, await source.read(0, source.size)).text, source.name);
}

const FOLDER = 'cases';

export const casePath = (id: string): string => `${FOLDER}/${id}.json`;

export interface StoredCase {
  id: string;
  item: Case;
}

/** A file that can't be read is reported and left where it is. */
export async function storedCases(store: Store): Promise<{ cases: StoredCase[]; faults: string[] }> {
  const [cases, faults]: [StoredCase[], string[]] = [[], []];
  for (const { path } of await store.list(FOLDER)) {
    const id = /^cases\/(\w+)\.json$/.exec(path)?.[1];
    const source = id && (await store.open(path));
    if (!source) continue;
    try {
      cases.push(...(await readCases(source)).map((item) => ({ id, item })));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      faults.push(error.message);
    }
  }
  return { cases: cases.sort((a, b) => a.item.title.localeCompare(b.item.title)), faults };
}

/** Adds before it removes, so that a failure loses nothing. Gives the ids of `add`. */
export async function storeCases(store: Store, add: readonly Case[], remove?: string): Promise<string[]> {
  const ids = add.map(caseId);
  for (const [at, item] of add.entries())
    await store.write(casePath(ids[at]!), new TextEncoder().encode(writeCases([item])));
  if (remove !== undefined && !ids.includes(remove)) await store.remove(casePath(remove));
  return ids;
}
