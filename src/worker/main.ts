import { expose } from 'comlink';
import { messageOf, UserError } from '../core/errors.ts';
import {
  type Failure,
  failureOf,
  type JobContext,
  type JobEvent,
  REPORT_MILLISECONDS,
  throttle,
} from './job.ts';
import { type JobName, JOBS } from './jobs.ts';

const running = new Map<number, AbortController>();

function explainMissingCode(cause: unknown): never {
  const advice = 'The site was updated or the connection is down. Reload the page.';
  throw new UserError('download-failed', `A part of the page did not load (${messageOf(cause)}). ${advice}`);
}

const api = {
  async start(
    id: number,
    name: JobName,
    input: unknown,
    report: (event: JobEvent) => unknown,
  ): Promise<{ result: unknown } | { failure: Failure }> {
    const controller = new AbortController();
    running.set(id, controller);
    let delivered: unknown;
    try {
      const job = (await JOBS[name]().catch(explainMissingCode)) as (
        input: unknown,
        context: JobContext<unknown>,
      ) => unknown;
      const result = await job(input, {
        signal: controller.signal,
        onProgress: throttle((progress) => report({ progress }), REPORT_MILLISECONDS),
        onUpdate: throttle((update) => report({ update }), REPORT_MILLISECONDS),
        send: (update) => (delivered = report({ update })),
      });
      // Reports travel on a channel of their own, which the result could overtake.
      await delivered;
      return { result };
    } catch (error) {
      return { failure: failureOf(error) };
    } finally {
      running.delete(id);
    }
  },

  cancel(id: number): void {
    running.get(id)?.abort();
  },
};

export type WorkerApi = typeof api;

expose(api);
