import { isAbort, messageOf, UserError } from '../../core/errors.ts';
import type { Backend } from '../../core/model-info.ts';

export function outOfMemory(backend: Backend, cause: unknown): UserError {
  const advice = 'Choose fewer bits, a smaller model or a shorter prompt.';
  return new UserError(
    'out-of-memory',
    `The ${backend} backend ran out of memory (${messageOf(cause)}). ${advice}`,
    { cause },
  );
}

export function deviceLost(what: string, options?: ErrorOptions): UserError {
  return new UserError('device-lost', `${what}. Load the model again, or choose the wasm backend.`, options);
}

/** A mistake in our code, which no other backend or smaller model would mend. */
export function isProgramFault(error: unknown): error is Error {
  return error instanceof TypeError || error instanceof ReferenceError;
}

/** ONNX Runtime reports every failure as text, or as a bare number on wasm. */
export function explainFailure(error: unknown, backend: Backend): unknown {
  if (error instanceof UserError || isAbort(error)) return error;
  const message = messageOf(error);
  if (/bad_alloc|out of memory|allocation failed|failed to allocate|could not allocate/i.test(message)) {
    return outOfMemory(backend, error);
  }
  if (isProgramFault(error)) return error;
  return new UserError('backend-unavailable', `The ${backend} backend failed: ${message}`, { cause: error });
}
