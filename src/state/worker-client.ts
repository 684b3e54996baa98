import { proxy, type Remote, wrap } from 'comlink';
import type { ErrorCode } from '../core/errors.ts';
import type { Watch } from '../core/progress.ts';
import { errorOf, type Failure, type JobEvent } from '../worker/job.ts';
import type { JobInput, JobName, JobResult, JobUpdate } from '../worker/jobs.ts';
import type { WorkerApi } from '../worker/main.ts';

export interface JobWatch<Update> extends Watch {
  onUpdate?: (update: Update) => void;
}

interface Connection {
  worker: Worker;
  api: Remote<WorkerApi>;
  /** Aborted when the worker ends. */
  life: AbortController;
}

/** After these the runtime can't be trusted, and only a new worker helps. */
const FATAL_CODES: (ErrorCode | undefined)[] = ['device-lost', 'out-of-memory'];

let connection: Connection | undefined;
let lastId = 0;
const lossListeners = new Set<(failure: Failure) => void>();
const endListeners = new Set<(name: JobName) => void>();

function connect(): Connection {
  const worker = new Worker(new URL('../worker/main.ts', import.meta.url), { type: 'module' });
  worker.addEventListener('error', (event) => {
    if (connection?.worker !== worker) return;
    const cause = event.message ? ` (${event.message})` : '';
    lose({ code: 'device-lost', message: `The worker that runs the model stopped${cause}.` });
  });
  return { worker, api: wrap<WorkerApi>(worker), life: new AbortController() };
}

/** The jobs end as cancelled, so that the cause is told once, by the listeners. */
function lose(failure: Failure): void {
  stopWorker();
  for (const listener of lossListeners) listener(failure);
}

/** Frees the model and cancels every job under way. The next job starts a new worker. */
export function stopWorker(): void {
  connection?.worker.terminate();
  connection?.life.abort();
  connection = undefined;
}

/** Listens for the worker's loss to a crash, a lost device or a lack of memory. */
export function onWorkerLost(listener: (failure: Failure) => void): void {
  lossListeners.add(listener);
}

/** Listens for the end of each job in the worker, which for a stopped one comes after its promise has rejected. */
export function onJobEnded(listener: (name: JobName) => void): void {
  endListeners.add(listener);
}

/** The error to throw for a job's failure. Ends the worker if it can't go on after that. */
export function jobError(failure: Failure): Error {
  if (!FATAL_CODES.includes(failure.code)) return errorOf(failure);
  lose(failure);
  return new DOMException('The worker was lost.', 'AbortError');
}

/** Runs one of `JOBS` in the worker. Aborting rejects at once, and nothing is reported after the end. */
export function runJob<Name extends JobName>(
  name: Name,
  input: JobInput<Name>,
  { signal, onProgress, onUpdate }: JobWatch<JobUpdate<Name>> = {},
): Promise<JobResult<Name>> {
  if (signal?.aborted) return Promise.reject(signal.reason);
  const { api, life } = (connection ??= connect());
  const id = ++lastId;
  const stop = signal ? AbortSignal.any([signal, life.signal]) : life.signal;
  const done = new AbortController();
  const report = (event: JobEvent): void => {
    if (done.signal.aborted) return;
    if ('progress' in event) onProgress?.(event.progress);
    else onUpdate?.(event.update as JobUpdate<Name>);
  };

  return new Promise<JobResult<Name>>((resolve, reject) => {
    const cancel = (): void => {
      void api.cancel(id);
      reject(stop.reason);
    };
    stop.addEventListener('abort', cancel, { signal: done.signal });
    api.start(id, name, input, proxy(report)).then((reply) => {
      for (const listener of endListeners) listener(name);
      if ('result' in reply) resolve(reply.result as JobResult<Name>);
      else reject(jobError(reply.failure));
    }, reject);
  }).finally(() => done.abort());
}
