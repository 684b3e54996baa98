import { DOUBT, KEPT } from './cues.ts';

/**
 * - `firm`: announced as the answer.
 * - `leaning`: concluded in passing. It replaces a firm answer only after a word of doubt.
 * - `rejected`: called wrong. After a word of doubt, that takes the answer back.
 */
export type Stance = 'firm' | 'leaning' | 'rejected';

export interface Claim<T> {
  at: number;
  stance: Stance;
  /** Null for a claim that names several answers at once. */
  value: T | null;
}

/** Follows a reply through its changes of mind. Undefined where it never held an answer. */
export function lastCommitment<T>(text: string, claims: Claim<T>[]): T | null | undefined {
  const turns = (marker: RegExp, stance: 'doubt' | 'kept'): { at: number; stance: typeof stance }[] =>
    Array.from(text.matchAll(marker), ({ index }) => ({ at: index, stance }));
  const events = [...turns(DOUBT, 'doubt'), ...turns(KEPT, 'kept'), ...claims].sort((a, b) => a.at - b.at);

  let held: Claim<T> | undefined;
  let doubted: Claim<T> | undefined;
  for (const event of events) {
    if (!('value' in event)) {
      if (event.stance === 'doubt') doubted ??= held;
      else [held, doubted] = [doubted ?? held, undefined];
    } else if (event.stance === 'firm') {
      [held, doubted] = [event, undefined];
    } else if (event.stance === 'leaning') {
      if (held?.stance !== 'firm' || doubted) held = event;
    } else if (doubted && held?.value === event.value) {
      held = { ...event, value: null };
    }
  }
  return held?.value;
}
