/** A resumable training job: its folder, its lock, its log, and the process of trainer/ that runs it. */
import { writeFileSync } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';
import { z } from 'zod';
import { ERROR_CODES, UserError } from '../core/errors.ts';
import { lockOnDisk } from '../io/disk-lock.ts';
import { diskStore } from '../io/disk-store.ts';
import { ifPresent, onDisk } from '../io/disk.ts';
import { cacheFolder, packageRoot } from '../io/node-paths.ts';
import { openLog } from '../io/record-log.ts';
import type { Repository } from '../io/repository.ts';
import type { Monitor } from '../lab/open.ts';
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
  trainingRecordSchema,
} from './log.ts';
import { type Ending, ensurePython, LOCK_FILE, runChild } from './python.ts';
import type { Hardware, Optimizer } from './settings.ts';

const EVENT_PREFIX = '@thinktwice ';
const eventSchema = trainingRecordSchema.or(
  z.object({ event: z.literal('error'), code: z.enum(ERROR_CODES), message: z.string() }),
);

export function trainerEnvironment(): NodeJS.ProcessEnv {
  return {
    PYTHONPATH: [packageRoot(), process.env.PYTHONPATH].filter(Boolean).join(path.delimiter),
    // Without compiled modules PyTorch takes several times as long to start, and our folder may be read-only.
    PYTHONPYCACHEPREFIX: process.env.PYTHONPYCACHEPREFIX ?? path.join(cacheFolder(), 'python', 'compiled'),
    PYTHONDONTWRITEBYTECODE: '',
    PYTHONUTF8: '1',
    HF_HUB_OFFLINE: '1',
    HF_HUB_DISABLE_PROGRESS_BARS: '1',
  };
}

function explain(python: string, { signal, output }: Ending): UserError {
  const missing = /ModuleNotFoundError: No module named '([\w.]+)'/.exec(output)?.[1];
  if (missing) {
    const advice = `Install the packages of ${LOCK_FILE} there.`;
    return new UserError('backend-unavailable', `${python} has no module ${missing}. ${advice}`);
  }
  if (signal === 'SIGKILL') {
    return new UserError(
      'out-of-memory',
      'The trainer was killed, perhaps for want of memory. The same command resumes it; a smaller --micro-batch or --recompute needs less.',
    );
  }
  return new UserError('backend-unavailable', `The trainer failed. Its last words:\n${output}`);
}

/** Resolves when the program has finished, or has stopped with a checkpoint. */
async function runTrainer(
  python: string,
  work: string,
  onRecord: (record: TrainingRecord) => void,
  { signal, onNote }: Monitor & { signal: AbortSignal },
): Promise<void> {
  signal.throwIfAborted();
  const unstarted = new AbortController();
  let started = false;
  let refusal: UserError | undefined;
  const stop = (): void => {
    if (!started) return unstarted.abort();
    onNote?.('\nSaving a checkpoint after this step. Ctrl-C again stops at once.');
    try {
      writeFileSync(path.join(work, 'stop'), '');
    } catch {
      // The disk is full. The trainer takes SIGTERM the same way, but its launcher allows only 30 s.
      unstarted.abort();
    }
  };
  signal.addEventListener('abort', stop);
  const ending = await runChild([python, '-m', 'trainer'], {
    cwd: work,
    signal: unstarted.signal,
    env: trainerEnvironment(),
    onLine(line) {
      if (!line.startsWith(EVENT_PREFIX)) return false;
      const event = eventSchema.parse(JSON.parse(line.slice(EVENT_PREFIX.length)));
      started ||= event.event === 'start';
      if (event.event === 'error') refusal ??= new UserError(event.code, event.message);
      else onRecord(event);
      return true;
    },
  }).finally(() => signal.removeEventListener('abort', stop));
  if (refusal) throw refusal;
  if (!ending.ok && !signal.aborted) throw explain(python, ending);
}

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
