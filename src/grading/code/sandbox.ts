import { Semaphore } from 'es-toolkit/promise/semaphore';
import { UserError } from '../../core/errors.ts';
import { unlessAborted } from '../../core/progress.ts';
import type { Job, Report } from './python.mjs';
import { CODE_LIMITS, type CodeRunner } from './runner.ts';

/** Starts a new realm for one job, and returns the function that destroys it. Its death is a `broken` report. */
export type Sandbox = (job: Job, onReport: (report: Report) => void) => () => void;

/** The time limit for starting Python, meant only for a sandbox that will never answer. */
const LOADING_SECONDS = 300;

type Result = Extract<Report, { type: 'snapshot' | 'finished' }>;

function perform(sandbox: Sandbox, job: Job, seconds: number, signal?: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    let started = false;
    let ended = false;
    const end = (settle: () => void): void => {
      ended = true;
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
      destroy();
      settle();
    };
    const abort = (): void => end(() => reject(signal?.reason));
    const fail = (failure: string): void => end(() => resolve({ type: 'finished', failure }));
    const refuse = (reason: string): void =>
      end(() => reject(new UserError('backend-unavailable', `Python could not start (${reason}).`)));

    const destroy = sandbox(job, (report) => {
      if (ended) return;
      if (report.type === 'broken') {
        if (started) fail(`Python crashed (${report.reason}).`);
        else refuse(report.reason);
      } else if (report.type !== 'started') {
        end(() => resolve(report));
      } else if (!started) {
        started = true;
        clearTimeout(timer);
        timer = setTimeout(() => fail(`The time limit of ${seconds} s was reached.`), seconds * 1000);
      }
    });
    let timer = setTimeout(() => refuse('it did not answer'), LOADING_SECONDS * 1000);
    signal?.addEventListener('abort', abort);
  });
}

/**
 * Gives each program a sandbox of its own, so that none can affect another. Python starts once, on first
 * use, and every sandbox resumes from a snapshot of its memory.
 */
export function sandboxedRunner(open: () => Promise<Sandbox>, cores: number, seconds: number): CodeRunner {
  const slots = new Semaphore(Math.min(cores, CODE_LIMITS.concurrency));
  const prepare = async (): Promise<{ sandbox: Sandbox; snapshot: Uint8Array }> => {
    const sandbox = await open();
    const result = await perform(sandbox, { limits: CODE_LIMITS }, seconds);
    if (result.type !== 'snapshot') throw new Error('The sandbox made no snapshot.');
    return { sandbox, snapshot: result.snapshot };
  };
  let prepared: ReturnType<typeof prepare> | undefined;

  return async (program, signal) => {
    signal?.throwIfAborted();
    prepared ??= prepare().catch((error: unknown) => {
      prepared = undefined;
      throw error;
    });
    const running = prepared.then(async ({ sandbox, snapshot }) => {
      await slots.acquire();
      const job = { snapshot, program, limits: CODE_LIMITS };
      return perform(sandbox, job, seconds, signal).finally(() => slots.release());
    });
    const result = await unlessAborted(running, signal);
    if (result.type !== 'finished') throw new Error('The sandbox gave no verdict.');
    return result.failure === '' ? { passed: true } : { passed: false, detail: result.failure };
  };
}
