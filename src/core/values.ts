export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function definedIn<T extends object>(values: T): Partial<T> {
  return Object.fromEntries(Object.entries(values).filter(([, value]) => value !== undefined)) as Partial<T>;
}

/** Each value once, in rising order. */
export function sortedValues(values: readonly number[]): number[] {
  return [...new Set(values)].sort((a, b) => a - b);
}

export function nearest(stops: number[], value: number): number {
  return stops.reduce((best, stop) => (Math.abs(stop - value) < Math.abs(best - value) ? stop : best));
}

/** Base64url: the alphabet for URLs, without padding. */
export function toBase64(bytes: Uint8Array): string {
  const binary = Array.from(bytes, (byte) => String.fromCharCode(byte)).join('');
  return btoa(binary).replaceAll('+', '-').replaceAll('/', '_').replace(/=+$/, '');
}

export function fromBase64(text: string): Uint8Array<ArrayBuffer> {
  const binary = atob(text.replaceAll('-', '+').replaceAll('_', '/'));
  return Uint8Array.from(binary, (character) => character.charCodeAt(0));
}

/** A piece of a user's file or a server's reply, short and on one line, for a message. */
export function quoted(value: unknown): string {
  const LONGEST = 60;
  const text = typeof value === 'string' ? value : (JSON.stringify(value) ?? '');
  return JSON.stringify(text.length > LONGEST ? `${text.slice(0, LONGEST)}…` : text);
}

/** "a, b, c and 4 more". */
export function shortList<Item>(items: Item[], most = 5): (Item | string)[] {
  const shown = items.slice(0, most).flatMap((item, at) => (at > 0 ? [', ', item] : [item]));
  return items.length > most ? [...shown, ` and ${items.length - most} more`] : shown;
}

export const someOf = (items: string[], most?: number): string => shortList(items, most).join('');
