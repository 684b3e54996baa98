import { UserError } from '../core/errors.ts';

/** Whether a path stays below the folder that it is joined to, on any system. */
export function staysInside(path: string): boolean {
  return !path.includes('\0') && !/^[\\/]/.test(path) && !path.split(/[\\/]/).includes('..');
}

/** The names along a store's path; none for its root. */
export function pathParts(path: string): string[] {
  if (!staysInside(path))
    throw new UserError('bad-input', `${JSON.stringify(path)} leads out of its folder.`);
  return path.split('/').filter((part) => part !== '' && part !== '.');
}
