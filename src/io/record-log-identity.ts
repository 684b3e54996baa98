import { isRecord } from '../core/values.ts';

const LONGEST_VALUE = 80;
const MOST_LISTED = 6;

export interface Difference {
  /** "settings.maxTokens". */
  path: string;
  first: unknown;
  second: unknown;
}

/** Where two JSON values differ. Lists are compared whole. */
export function differences(first: unknown, second: unknown, path = ''): Difference[] {
  if (!isRecord(first) || !isRecord(second)) {
    return JSON.stringify(first ?? null) === JSON.stringify(second ?? null) ? [] : [{ path, first, second }];
  }
  return [...new Set([...Object.keys(first), ...Object.keys(second)])].flatMap((key) =>
    differences(first[key], second[key], path ? `${path}.${key}` : key),
  );
}

/** "settings.maxTokens is 64 in a.jsonl and 128 now", given the sides "in a.jsonl" and "now". */
export function describeDifferences(found: readonly Difference[], sides: [string, string]): string {
  const listed = found.slice(0, MOST_LISTED).map(({ path, first, second }) => {
    const [a, b] = [first, second].map((value) => (value == null ? 'not set' : JSON.stringify(value)));
    return Math.max(a!.length, b!.length) > LONGEST_VALUE
      ? `${path} differs`
      : `${path} is ${a} ${sides[0]} and ${b} ${sides[1]}`;
  });
  if (found.length > MOST_LISTED) listed.push(`and ${found.length - MOST_LISTED} more`);
  return listed.join('; ');
}
