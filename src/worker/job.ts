import { type ErrorCode, messageOf, UserError } from '../core/errors.ts';
import { commandLineText, type Message } from '../core/message.ts';
import type { Progress } from '../core/progress.ts';

/** What a job is handed besides its input. It is also a `Watch`. Both reports are throttled. */
export interface JobContext<Update = never> {
  signal: AbortSignal;
  onProgress: (progress: Progress) => void;
  /** Sends the page the whole result so far; a later update replaces an earlier one. */
  onUpdate: (update: Update) => void;
}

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
