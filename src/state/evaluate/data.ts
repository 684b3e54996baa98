/** The questions that the Evaluate tab runs on. */
import { differenceBy } from 'es-toolkit/array';
import { isEqual } from 'es-toolkit/predicate';
import { create } from 'zustand';
import { UserError } from '../../core/errors.ts';
import type { Watch } from '../../core/progress.ts';
import { definedIn } from '../../core/values.ts';
import { builtInDataset } from '../../tasks/benchmarks.ts';
import {
  type Columns,
  columnsOf,
  type Dataset,
  type ReadOptions,
  type Role,
} from '../../tasks/datasets/dataset.ts';
import { inReadingOrder } from '../../tasks/datasets/names.ts';
import { DATASET_LIMITS } from '../../tasks/rows/table.ts';
import type { Doubt } from '../../worker/jobs/dataset.ts';
import type { QuestionsFile } from '../database.ts';
import type { Preferences } from '../document/preferences.ts';
import { changePreferences, ownDocument } from '../document/store.ts';
import { forgetRecent, keepRecent, listRecent } from '../files/recent.ts';
import { createTask } from '../task.ts';
import { openDialog, useView } from '../view.ts';
import { runJob } from '../worker-client.ts';

interface DataState {
  /** The choice among the user's preferences that all below was read from. */
  choice?: Preferences['data'];
  /** A file, or a benchmark's name. Absent for the built-in questions. */
  origin?: File | string;
  options: ReadOptions;
  /** Absent while the origin can't be read. */
  dataset?: Dataset;
  doubt?: Doubt;
  /** A workbook's sheets, which stay on offer where the chosen one can't be read. */
  sheets?: string[];
  /** The benchmark on offer, and what it would download. */
  offer?: { name: string; bytes?: number };
  /** The files that were opened last. */
  files: QuestionsFile[];
}

export const useData = create<DataState>(() => ({ options: {}, dataset: builtInDataset(), files: [] }));

export const dataTask = createTask();

async function listFiles(): Promise<QuestionsFile[]> {
  const kept = await listRecent('questions');
  const unkept = differenceBy(useData.getState().files, kept, ({ hash }) => hash);
  useData.setState({ files: [...unkept, ...kept] });
  return useData.getState().files;
}

/** Only a click that states its size may download a benchmark. */
async function originOf(
  { name, hash }: NonNullable<Preferences['data']>,
  mayDownload: boolean,
  watch: Watch,
): Promise<File | string> {
  if (hash === undefined) {
    const bytes = mayDownload ? 0 : await runJob('benchmarkSize', name, watch);
    if (bytes === 0) return name;
    useData.setState({ offer: { name, bytes } });
  } else {
    const found = (await listFiles()).find((file) => file.hash === hash);
    if (found) return found.file;
  }
  throw new UserError('bad-input', `${name} is no longer in this browser. Open it again.`);
}

function read(choice: Preferences['data'], mayDownload = false): Promise<void> {
  const { choice: before, files } = useData.getState();
  const isReread = choice && choice.name === before?.name && choice.hash === before.hash;
  const options = choice?.options ?? {};
  // What is on screen stays while the same file is read with other options.
  if (isReread) useData.setState({ choice, options, offer: undefined });
  else useData.setState({ choice, options, files, dataset: choice ? undefined : builtInDataset() }, true);
  return dataTask.start(async (watch) => {
    if (!choice) return;
    try {
      const origin = await originOf(choice, mayDownload, watch);
      watch.signal.throwIfAborted();
      useData.setState({ origin });
      const { dataset, doubt } = await runJob('dataset', { origin, options }, watch);
      useData.setState({ dataset, doubt, sheets: (dataset ?? doubt)?.preview?.sheets });
    } catch (error) {
      if (useData.getState().choice === choice) useData.setState({ dataset: undefined, doubt: undefined });
      throw error;
    }
  });
}

/** Reads the questions that the preferences name, unless they are at hand. */
export function followChosenData(): void {
  const { data } = ownDocument.getState().preferences;
  const { choice, dataset, doubt } = useData.getState();
  const { running, failure } = dataTask.useState.getState();
  // Loading a model ends the worker, and with it a reading.
  if (!isEqual(data, choice) || !(dataset || doubt || running || failure)) void read(data);
}

export function chooseData(data: Preferences['data']): Promise<void> {
  const reading = read(data, true);
  changePreferences({ data }, ownDocument);
  return reading;
}

/** The first is chosen, and the picker lists the others. */
export async function openQuestionFiles(files: File[], note: (note: string) => void): Promise<void> {
  const before = await listFiles();
  for (const file of files.toReversed()) {
    // One past the limit is refused by its reader, without being read or copied here.
    const fits = file.size <= DATASET_LIMITS.bytes;
    const hash = fits ? await runJob('hashFile', file) : '';
    const opened = {
      name: file.name,
      hash,
      file,
      options: before.find((known) => known.hash === hash)?.options,
    };
    if (fits && !(await keepRecent('questions', opened)))
      note(`Storage is full, so ${file.name} must be opened again after a reload.`);
    useData.setState(({ files: known }) => ({
      files: [opened, ...known.filter((other) => other.hash !== hash)],
    }));
  }
  await chooseFile(useData.getState().files[0]!);
}

export const chooseFile = ({ name, hash, options = {} }: QuestionsFile): Promise<void> =>
  chooseData({ name, hash, options });

let beforePicker: Preferences['data'];
useView.subscribe(({ dialog }, before) => {
  if (dialog === 'questions' && before.dialog !== dialog)
    beforePicker = ownDocument.getState().preferences.data;
});

/** Closes the picker, and leaves the experiment with the questions that it had. */
export function cancelPicker(): void {
  const { choice } = useData.getState();
  if (choice?.name !== beforePicker?.name || choice?.hash !== beforePicker?.hash)
    changePreferences({ data: beforePicker }, ownDocument);
  openDialog();
}

export async function forgetFile(hash: string): Promise<void> {
  await forgetRecent('questions', hash);
  useData.setState(({ files }) => ({ files: files.filter((file) => file.hash !== hash) }));
}

export const refreshFiles = (): void => void listFiles();

/** Looks up a benchmark's size, and downloads nothing. */
export function offerBenchmark(name: string): Promise<void> {
  useData.setState({ offer: { name } });
  return dataTask.start(async ({ signal }) => {
    useData.setState({ offer: { name, bytes: await runJob('benchmarkSize', name, { signal }) } });
  });
}

export function changeReading(change: ReadOptions): void {
  const { choice, files } = useData.getState();
  if (!choice) return;
  const options = definedIn({ ...choice.options, ...change });
  const file = files.find(({ hash }) => hash === choice.hash);
  if (file?.hash) void keepRecent('questions', Object.assign(file, { options }));
  void chooseData({ ...choice, options });
}

export function roleOf(chosen: Partial<Columns>, column: string): Role | undefined {
  return (Object.keys(chosen) as Role[]).find((role) => columnsOf(chosen, role).includes(column));
}

/** Names every role, so that detection does not take back a column that the user has freed. */
export function withRole(all: string[], chosen: Partial<Columns>, column: string, role?: Role): Columns {
  const holder = (wanted: Exclude<Role, 'question' | 'choices' | 'wrong'>): string =>
    role === wanted ? column : chosen[wanted] === column ? '' : (chosen[wanted] ?? '');
  const holders = (wanted: Role): string[] =>
    all.filter((name) => (name === column ? role : roleOf(chosen, name)) === wanted);
  const parts = inReadingOrder(holders('question'));
  return {
    question: parts.length > 1 ? parts : (parts[0] ?? ''),
    choices: holders('choices'),
    wrong: holders('wrong'),
    answer: holder('answer'),
    id: holder('id'),
    aliases: holder('aliases'),
    solution: holder('solution'),
  };
}
