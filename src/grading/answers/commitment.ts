import { DOUBT, KEPT } from './cues.ts';

/**
 * - `firm`: announced as the answer.
 * - `leaning`: concluded in passing. It replaces a firm answer only after a word of doubt.
 * - `stated`: said in plain prose. It replaces any answer only after a word of doubt, since what follows an answer explains it.
 * - `rejected`: called wrong. After a word of doubt, that takes the answer back.
 */
export type Stance = 'firm' | 'leaning' | 'stated' | 'rejected';

export interface Claim<T> {
  at: number;
  stance: Stance;
  /** Null for a claim that names several answers at once, or none that was offered. */
  value: T | null;
}

/** Follows a reply through its changes of mind. Undefined where it never held an answer. */
export function lastCommitment<T>(text: string, claims: Claim<T>[]): T | null | undefined {
  const turns = (marker: RegExp, stance: 'doubt' | 'kept'): { at: number; stance: typeof stance }[] =>
    Array.from(text.matchAll(marker), ({ index }) => ({ at: index, stance }));
  const events = [...turns(DOUBT, 'doubt'), ...turns(KEPT, 'kept'), ...claims].sort((a, b) => a.at - b.at);

  let held: Claim<T> | undefined;
  let doubted: Claim<T> | undefined;
  /** What was held at the latest doubt, where `doubted` is what was held at the first. */
  let questioned: Claim<T> | undefined;
  for (const event of events) {
    if (!('value' in event)) {
      if (event.stance === 'doubt') [doubted, questioned] = [doubted ?? held, held];
      else [held, doubted, questioned] = [doubted ?? held, undefined, undefined];
    } else if (event.stance === 'firm') {
      [held, doubted] = [event, undefined];
    } else if (event.stance === 'leaning') {
      if (held?.stance !== 'firm' || doubted) held = event;
    } else if (event.stance === 'stated') {
      if (!held || held === questioned) held = event;
    } else if (doubted && held?.value === event.value) {
      held = questioned = { ...event, value: null };
    }
  }
  return held?.value;
}
