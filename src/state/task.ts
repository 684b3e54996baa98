import { create, type StoreApi, type UseBoundStore } from 'zustand';
import { isAbort } from '../core/errors.ts';
import { type Pace, paceMeter, type Progress, type Watch } from '../core/progress.ts';
import { type Failure, failureOf } from '../worker/job.ts';

export interface TaskState {
  running: boolean;
  progress?: Progress;
  pace?: Pace;
  failure?: Failure;
}

/** One piece of work at a time, whose progress and failure a view can show. */
export interface Task {
  useState: UseBoundStore<StoreApi<TaskState>>;
  /** Cancels the work before it. Never rejects: a failure goes into the state. */
  start(work: (watch: Required<Watch>) => Promise<void>): Promise<void>;
  /** Resolves once no work is under way. */
  ended(): Promise<void>;
  /** Stops the work, and forgets a failure. */
  cancel(): void;
}

/** Starts work on `task` in turn, so that none cancels the one before it, nor hides its failure. */
export function queueOn(task: Task): Task['start'] {
  let last = Promise.resolve();
  let waiting = 0;
  return (work) => {
    const isQueued = waiting++ > 0;
    last = last.then(async () => {
      const unseen = isQueued ? task.useState.getState().failure : undefined;
      await task.start(work);
      if (unseen) task.useState.setState(({ failure }) => ({ failure: failure ?? unseen }));
      waiting--;
    });
    return last;
  };
}

export function createTask(): Task {
  const useState = create<TaskState>(() => ({ running: false }));
  let current: AbortController | undefined;
  return {
    useState,
    async start(work) {
      current?.abort();
      current = new AbortController();
      const { signal } = current;
      const show = (state: TaskState): void => {
        if (!signal.aborted) useState.setState(state, true);
      };
      const meter = paceMeter();
      show({ running: true });
      try {
        await work({
          signal,
          onProgress: (progress) => show({ running: true, progress, pace: meter(progress) }),
        });
        show({ running: false });
      } catch (error) {
        show({ running: false, failure: isAbort(error) ? undefined : failureOf(error) });
      }
    },
    ended: () =>
      new Promise((resolve) => {
        const check = ({ running }: TaskState): void => {
          if (running) return;
          stop();
          resolve();
        };
        const stop = useState.subscribe(check);
        check(useState.getState());
      }),
    cancel() {
      current?.abort();
      useState.setState({ running: false }, true);
    },
  };
}
