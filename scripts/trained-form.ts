/** Whether a deliberation keeps the trained protocol's form: three phases that end by themselves, and no copy. */
import type { Phase } from '../src/core/run.ts';

/** A critique may quote its draft. One with this share of its word pairs in the draft is a copy. */
const COPY_SHARE = 0.8;

function wordPairs(text: string): string[] {
  const words = text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  return words.slice(1).map((word, at) => `${words[at]} ${word}`);
}

export function keepsForm(phases: Phase[]): boolean {
  if (phases.length < 3 || phases.some(({ end, text }) => end === 'length' || text.trim() === ''))
    return false;
  const [draft, critique] = phases.map(({ text }) => wordPairs(text)) as [string[], string[]];
  return critique.filter((pair) => draft.includes(pair)).length < COPY_SHARE * critique.length;
}
