/** The sentences that belief curves light in the texts beside them. A text knows its own by their first token. */
import { create } from 'zustand';
import { useShallow } from 'zustand/react/shallow';
import type { RunToken } from '../../core/run.ts';
import type { Stretch } from './blocks.ts';

export interface Sentence extends Stretch {
  first: RunToken;
}

/** `moved` has, for each curve on screen, the sentence that moved it most. */
export const useSentences = create<{ pointed?: Sentence; moved: Record<string, Sentence | undefined> }>(
  () => ({
    moved: {},
  }),
);

export interface Lit {
  litFrom?: number;
  litTo?: number;
  movedFrom?: number;
  movedTo?: number;
}

export function useLit(tokens: readonly RunToken[]): Lit {
  const isOwn = (sentence?: Sentence): boolean =>
    sentence !== undefined && tokens[sentence.from] === sentence.first;
  return useSentences(
    useShallow(({ pointed, moved }) => {
      const [lit, most] = [[pointed].find(isOwn), Object.values(moved).find(isOwn)];
      return { litFrom: lit?.from, litTo: lit?.to, movedFrom: most?.from, movedTo: most?.to };
    }),
  );
}
