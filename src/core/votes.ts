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

/** The phases that lead to a run's answer. Samples do not follow one another, so only the winner is among them. */
export function leadingToAnswer<Each>(run: { phases: readonly Each[]; votes?: readonly Vote[] }): Each[] {
  const { phases, votes = [] } = run;
  const losers = new Set(votes.map(({ phase }) => phase));
  if (votes.length > 0) losers.delete(winnerOf(votes).phase);
  return phases.filter((_, at) => !losers.has(at));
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
