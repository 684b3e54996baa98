/** The counting of a vote. */
import { least, rollup } from 'd3-array';
import type { Vote } from './run.ts';

type Cast = Pick<Vote, 'group' | 'surprisal'>;

/** How many votes each answer has, by its group. */
export function tally(votes: readonly Cast[]): Map<number, number> {
  const cast = votes.filter(({ group }) => group !== null);
  return rollup(
    cast,
    ({ length }) => length,
    ({ group }) => group!,
  );
}

/** The surest sample of the commonest answers. Where none gives an answer, the first. */
export function winnerOf<Each extends Cast>(votes: readonly Each[]): Each {
  const counts = tally(votes);
  const cast = votes.filter(({ group }) => group !== null);
  return (
    least(cast, (a, b) => counts.get(b.group!)! - counts.get(a.group!)! || a.surprisal - b.surprisal) ??
    votes[0]!
  );
}
