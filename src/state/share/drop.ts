/** Opens the files that Share offers in place of a link, wherever on the page they are dropped. */
import { importCases } from '../cases/store.ts';
import { importLogs, isLog } from '../evaluate/logs.ts';
import { openTab } from '../view.ts';

export async function openDropped(files: File[]): Promise<void> {
  if (!(await isLog(files[0]!))) return importCases(files);
  openTab('evaluate');
  await importLogs(files);
}
