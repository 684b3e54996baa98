import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex } from '@noble/hashes/utils.js';
import { isRecord } from './values.ts';

/** SHA-256, in hex, of small data. */
export function hashOf(data: string | Uint8Array): string {
  return bytesToHex(sha256(typeof data === 'string' ? new TextEncoder().encode(data) : data));
}

/** A short hash of a JSON value, whatever the order of its keys. */
export function fingerprint(value: unknown): string {
  const sortKeys = (_key: string, item: unknown): unknown =>
    isRecord(item) ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1))) : item;
  return hashOf(JSON.stringify(value, sortKeys)).slice(0, 16);
}
