/** The questions that the Evaluate tab runs on. */
import { create } from 'zustand';
import { builtInDataset } from '../../tasks/benchmarks.ts';
import {
  type Columns,
  columnsOf,
  type Dataset,
  type ReadOptions,
  type Role,
} from '../../tasks/datasets/dataset.ts';
import { inReadingOrder } from '../../tasks/datasets/names.ts';
import type { Doubt } from '../../worker/jobs/dataset.ts';
import { createTask } from '../task.ts';
import { runJob } from '../worker-client.ts';

interface DataState {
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
  pickerOpen: boolean;
}

export const useData = create<DataState>(() => ({
  options: {},
  dataset: builtInDataset(),
  pickerOpen: false,
}));

export const dataTask = createTask();

export function setDataPickerOpen(pickerOpen: boolean): void {
  useData.setState({ pickerOpen });
}

export function chooseBuiltIn(): void {
  dataTask.cancel();
  useData.setState({ ...useData.getInitialState(), pickerOpen: true }, true);
}

function read(origin: File | string, options: ReadOptions): Promise<void> {
  return dataTask.start(async (watch) => {
    useData.setState({ origin, options });
    try {
      const { dataset, doubt } = await runJob('dataset', { origin, options }, watch);
      useData.setState({ dataset, doubt, sheets: (dataset ?? doubt)?.preview?.sheets });
    } catch (error) {
      // What is on screen was read with other options.
      if (useData.getState().options === options) useData.setState({ dataset: undefined, doubt: undefined });
      throw error;
    }
  });
}

export function openData(origin: File | string): Promise<void> {
  useData.setState({
    dataset: undefined,
    doubt: undefined,
    sheets: undefined,
    offer: undefined,
    pickerOpen: true,
  });
  return read(origin, {});
}

/** Looks up a benchmark's size, and downloads nothing. */
export function offerBenchmark(name: string): Promise<void> {
  useData.setState({ offer: { name } });
  return dataTask.start(async ({ signal }) => {
    useData.setState({ offer: { name, bytes: await runJob('benchmarkSize', name, { signal }) } });
  });
}

export function changeReading(change: ReadOptions): void {
  const { origin, options } = useData.getState();
  if (origin !== undefined) void read(origin, { ...options, ...change });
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
