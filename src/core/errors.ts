import { commandLineText, type Message } from './message.ts';

export const ERROR_CODES = [
  'bad-input',
  'model-not-found',
  'model-gated',
  'unsupported-model',
  'damaged-file',
  'download-failed',
  'storage-full',
  'locked',
  'backend-unavailable',
  'out-of-memory',
  'device-lost',
  'context-full',
  'non-finite',
  'judge-failed',
  'plugin-failed',
  'server-failed',
] as const;
export type ErrorCode = (typeof ERROR_CODES)[number];

/** A failure that the user can act on. Its message names the cause, and is shown without a stack trace. */
export class UserError extends Error {
  override name = 'UserError';

  constructor(
    readonly code: ErrorCode,
    /** The message before it is worded. `message` has the command line's words. */
    readonly parts: Message,
    options?: ErrorOptions,
  ) {
    super(commandLineText(parts), options);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function isAbort(error: unknown): boolean {
  return error instanceof Error && error.name === 'AbortError';
}
