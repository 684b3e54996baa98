/** A resumable training job: its folder, its lock and its log. */
import fs from 'node:fs/promises';
import path from 'node:path';
import { UserError } from '../core/errors.ts';
import { ifPresent, onDisk } from '../io/disk.ts';
import { lockOnDisk } from '../io/disk-lock.ts';
import { diskStore } from '../io/disk-store.ts';
import { openLog } from '../io/record-log.ts';
import type { Repository } from '../io/repository.ts';
import type { Monitor } from '../lab/open.ts';
import type { Hardware } from './hardware.ts';
import { type Inputs, linkModel, openInputs } from './inputs.ts';
import {
  addToHistory,
  emptyHistory,
  readTrainingLog,
  TRAINING_LOG,
  TRAINING_LOG_FILE,
  type TrainingHeader,
  type TrainingHistory,
  type TrainingRecord,
} from './log.ts';
import { ensurePython } from './python.ts';
import type { Optimizer } from './settings.ts';
import { runTrainer } from './trainer.ts';

/** Hidden, so that the folder is the same model with it and without. */
const CHECKPOINTS = '.checkpoints';

export interface TrainingJob extends Pick<TrainingHeader, 'program' | 'settings' | 'parts'> {
  /** Holds the log and the checkpoints. */
  folder: string;
  repository: Repository;
  weightPaths: readonly string[];
  optimizer: Optimizer;
  hardware: Hardware;
  /** What the program needs besides: see trainer/job.py. */
  task: object;
  prepare(inputs: Inputs, monitor: Monitor): Promise<{ name: string; tooLong: number }>;
  /** Moves the program's files from `result` to their place. */
  deliver(result: string): Promise<void>;
}

export interface TrainingMonitor extends Monitor {
  signal: AbortSignal;
  /** Gets each record that the program reports. */
  onRecord?: (record: TrainingRecord) => void;
}

/** Refuses a folder that holds something else, and forgets a job that has nothing to resume from. */
async function claim(folder: string): Promise<void> {
  const store = diskStore(folder);
  const log = await store.open(TRAINING_LOG_FILE);
  const saved = ((await ifPresent(fs.readdir(path.join(folder, CHECKPOINTS)))) ?? []).some((name) =>
    name.startsWith('step-'),
  );
  const others = (await fs.readdir(folder)).filter((name) => !/^\.|^training\.jsonl/.test(name));
  if (!saved && others.length === 0) {
    if (log?.size) await readTrainingLog(log);
    await store.remove(TRAINING_LOG_FILE);
  } else if (!log) {
    throw new UserError(
      'bad-input',
      `${folder} is not empty, and has no ${TRAINING_LOG_FILE} to resume from. Give --out a new folder.`,
    );
  }
}

async function writeInputs(job: TrainingJob, work: string, monitor: Monitor): Promise<TrainingHeader> {
  const { program, settings, parts, repository } = job;
  const inputs = await openInputs(work);
  const found = await job.prepare(inputs, monitor).catch(async (error: unknown) => {
    await inputs.close();
    throw error;
  });
  const data = {
    ...found,
    hash: await inputs.close(),
    train: inputs.counts.train,
    heldOut: inputs.counts['held-out'],
  };
  return { program, model: { name: repository.name, revision: repository.revision }, data, settings, parts };
}

/** Gives the record that ends the log, if the program got that far. `append` gets all others. */
async function train(
  job: TrainingJob,
  work: string,
  monitor: TrainingMonitor,
  append: (record: TrainingRecord) => void,
): Promise<TrainingRecord | undefined> {
  const { program, task, parts, optimizer, hardware } = job;
  await linkModel(work, job.repository, job.weightPaths, monitor);
  const python = await ensurePython(monitor);
  const checkpoints = path.resolve(job.folder, CHECKPOINTS);
  const json = JSON.stringify({
    task: { program, ...task },
    companion: process.pid,
    checkpoints,
    parts,
    optimizer,
    hardware,
  });
  await diskStore(work).write('job.json', new TextEncoder().encode(json));
  monitor.onNote?.('Starting PyTorch.');
  let done: TrainingRecord | undefined;
  const follow = (record: TrainingRecord): void => {
    if (record.event === 'done') done = record;
    else append(record);
    monitor.onRecord?.(record);
  };
  await runTrainer(python, work, follow, monitor);
  return done;
}

/** safetensors makes files that only their owner can read. Gives the folder of the result. */
async function withUsualModes(work: string): Promise<string> {
  const result = path.join(work, 'result');
  const { mode } = await fs.stat(path.join(work, 'job.json'));
  for (const file of await fs.readdir(result)) await fs.chmod(path.join(result, file), mode);
  return result;
}

async function trainWithLog(
  job: TrainingJob,
  work: string,
  given: TrainingMonitor,
): Promise<TrainingHistory> {
  const failure = new AbortController();
  const monitor = { ...given, signal: AbortSignal.any([given.signal, failure.signal]) };
  const isFirstMachine = job.hardware.machineRank === 0;
  if (isFirstMachine) await claim(job.folder);
  const header = await writeInputs(job, work, monitor);
  const history = emptyHistory(header);
  // Only the first machine keeps the log and the result. The others' logs go with their work folders.
  const store = diskStore(isFirstMachine ? job.folder : work);
  const log = await openLog(
    store,
    TRAINING_LOG_FILE,
    TRAINING_LOG,
    header,
    () => (record) => addToHistory(history, record),
  );
  try {
    if (history.finished) monitor.onNote?.('This job has finished before, so there is nothing to train.');
    else {
      if (log.tornBytes > 0) monitor.onNote?.('The log ended in an unfinished line, which is cut off.');
      const done = await train(
        job,
        work,
        monitor,
        (record) => void log.append([record]).catch((error: unknown) => failure.abort(error)),
      );
      failure.signal.throwIfAborted();
      if (!done) throw new DOMException('Training was stopped.', 'AbortError');
      if (isFirstMachine) await job.deliver(await withUsualModes(work));
      await log.append([done]);
    }
  } finally {
    await log.close();
  }
  await store.remove(CHECKPOINTS);
  return history;
}

/** Starts or resumes a job. A stop rejects with an `AbortError`, once a checkpoint is saved. */
export async function runTrainingJob(job: TrainingJob, monitor: TrainingMonitor): Promise<TrainingHistory> {
  const work = path.resolve(job.folder, `.work-${job.hardware.machineRank}`);
  const release = await onDisk('write', job.folder, () => lockOnDisk(work));
  try {
    await fs.rm(work, { recursive: true, force: true });
    await fs.mkdir(work);
    return await trainWithLog(job, work, monitor);
  } finally {
    await fs.rm(work, { recursive: true, force: true });
    await release();
    // A job that was refused leaves no empty folder.
    await fs.rmdir(job.folder).catch(() => undefined);
  }
}
