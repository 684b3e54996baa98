import { type ErrorCode, messageOf, UserError } from '../core/errors.ts';
import { commandLineText, type Message } from '../core/message.ts';
import type { ModelInfo } from '../core/model-info.ts';
import type { Progress } from '../core/progress.ts';

/** What a job is handed besides its input. It is also a `Watch`. `onProgress` and `onUpdate` are throttled. */
export interface JobContext<Update = never> {
  signal: AbortSignal;
  onProgress: (progress: Progress) => void;
  /** Sends the page the whole result so far; a later update replaces an earlier one. */
  onUpdate: (update: Update) => void;
  /** Sends an update that adds to those before it. None is dropped, and all arrive before the result. */
  send: (update: Update) => void;
}

export const REPORT_MILLISECONDS = 80;

export type JobEvent = { progress: Progress } | { update: unknown };

/** An error as a plain value, since a thrown one loses its class and code between threads. */
export interface Failure {
  /** Absent for a fault of the program. */
  code?: ErrorCode;
  message: Message;
}

export function failureOf(error: unknown): Failure {
  return error instanceof UserError
    ? { code: error.code, message: error.parts }
    : { message: messageOf(error) };
}

export function errorOf({ code, message }: Failure): Error {
  return code ? new UserError(code, message) : new Error(commandLineText(message));
}

/** Passes on the first value at once, then at most the latest one per interval. */
export function throttle<T>(send: (value: T) => void, milliseconds: number): (value: T) => void {
  let resting = false;
  let waiting: { value: T } | undefined;
  const pass = (value: T): void => {
    if (resting) {
      waiting = { value };
      return;
    }
    send(value);
    resting = true;
    setTimeout(() => {
      const next = waiting;
      resting = false;
      waiting = undefined;
      if (next) pass(next.value);
    }, milliseconds);
  };
  return pass;
}

let lastTurn: Promise<unknown> = Promise.resolve();

/** A stopped job keeps its log's lock until its runs have settled, so the next one waits for that. */
export function inTurn<T>(work: () => Promise<T>): Promise<T> {
  const turn = lastTurn.then(work);
  lastTurn = turn.catch(() => undefined);
  return turn;
}

/** Few at a time on a CPU, where a wide batch is no faster and only holds back the first results. */
export const concurrencyOf = ({ backend }: Pick<ModelInfo, 'backend'>): number =>
  backend === 'webgpu' || backend === 'vllm' ? 16 : 4;
