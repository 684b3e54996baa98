import { expose } from 'comlink';
import { type Failure, failureOf, type JobContext, type JobEvent } from './job.ts';
import { type JobName, JOBS } from './jobs.ts';
import { throttle } from './throttle.ts';

const REPORT_MILLISECONDS = 80;

const running = new Map<number, AbortController>();

const api = {
  async start(
    id: number,
    name: JobName,
    input: unknown,
    report: (event: JobEvent) => void,
  ): Promise<{ result: unknown } | { failure: Failure }> {
    const controller = new AbortController();
    running.set(id, controller);
    try {
      const job = (await JOBS[name]()) as (input: unknown, context: JobContext<unknown>) => unknown;
      const result = await job(input, {
        signal: controller.signal,
        onProgress: throttle((progress) => report({ progress }), REPORT_MILLISECONDS),
        onUpdate: throttle((update) => report({ update }), REPORT_MILLISECONDS),
      });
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
