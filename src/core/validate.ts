import type { z } from 'zod';
import { type ErrorCode, messageOf, UserError } from './errors.ts';

/** Checks outside data against a schema. `what` names it in the error: "config.json". */
export function validate<T>(
  schema: z.ZodType<T>,
  value: unknown,
  what: string,
  code: ErrorCode = 'bad-input',
): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const faults = result.error.issues
    .slice(0, 3)
    .map(({ path, message }) => (path.length > 0 ? `${path.join('.')}: ${message}` : message));
  throw new UserError(code, `${what} is not valid (${faults.join('; ')}).`);
}

export function checkVersion(what: string, version: number, latest: number): void {
  if (version > latest) {
    throw new UserError(
      'bad-input',
      `${what} has format version ${version}, and this thinktwice reads up to ${latest}. Update thinktwice.`,
    );
  }
}

/** Like `validate`, for a stored format: a file from a later release is refused as such. */
export function validateVersioned<T>(schema: z.ZodType<T>, latest: number, value: unknown, what: string): T {
  const version = (value as { version?: unknown } | null)?.version;
  if (typeof version === 'number') checkVersion(what, version, latest);
  return validate(schema, value, what, 'damaged-file');
}

export function parseJson(text: string, what: string): unknown {
  try {
    return JSON.parse(text.replace(/^\uFEFF/, ''));
  } catch (error) {
    throw new UserError('damaged-file', `${what} is not valid JSON (${messageOf(error)}).`);
  }
}
