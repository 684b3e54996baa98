/** The page's IndexedDB database, for records that tabs must be able to write one by one. */
import { type DBSchema, type IDBPDatabase, openDB } from 'idb';
import type { Review, Verdict } from '../retrace/review.ts';
import type { ControlVector } from '../steering/control-vector.ts';
import type { Probe } from '../utd/probe.ts';
import type { ReadOptions } from '../tasks/datasets/dataset.ts';

export interface QuestionsFile {
  name: string;
  hash: string;
  file: File;
  /** How it was last read. */
  options?: ReadOptions;
}

export interface Recent {
  vectors: ControlVector;
  probes: Probe;
  questions: QuestionsFile;
}

export interface Schema extends DBSchema {
  /** By the name of a file of traces, then a trace's key or "sample". */
  reviews: { key: [string, string]; value: Verdict | Pick<Review, 'seed' | 'size'> };
  /** By kind and hash. */
  recent: { key: [keyof Recent, string]; value: { item: Recent[keyof Recent]; openedAt: number } };
}

let opening: Promise<IDBPDatabase<Schema>> | undefined;

export function database(): Promise<IDBPDatabase<Schema>> {
  return (opening ??= openDB<Schema>('thinktwice', 1, {
    upgrade(created) {
      created.createObjectStore('reviews');
      created.createObjectStore('recent');
    },
  }));
}
