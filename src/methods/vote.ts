import { range } from 'd3-array';
import type { Phase } from '../core/run.ts';
import { withMethodDefaults } from '../core/settings.ts';
import { winnerOf } from '../core/votes.ts';
import type { GradingLab } from '../grading/grade-turn.ts';
import { castVotes, readBallot } from '../grading/votes.ts';
import type { Session } from '../prompting/session.ts';
import type { Turn } from '../prompting/turn.ts';

/** Gives each sample a phase, and the outcome their votes. Returns the winner. */
export async function holdVote(session: Session<GradingLab>): Promise<Turn> {
  const from = session.begunPhases;
  const opening = session.opening();
  const samples = await Promise.all(
    range(withMethodDefaults(session.settings).samples).map(async (index) => {
      const placed = (phase: Phase): Phase => ({ ...phase, kind: from + index > 0 ? 'answer' : 'thought' });
      const { show, finish } = session.begin({ ...opening, phase: placed(opening.phase) });
      const sample = await session.sample(index, (phase) => show(placed(phase)));
      const turn = { ...sample, phase: placed(sample.phase) };
      finish(turn.phase);
      return turn;
    }),
  );
  const ballots = await Promise.all(samples.map((turn) => readBallot(session, turn)));
  const votes = await castVotes(session.question, ballots, from);
  session.update({ votes });
  return samples[winnerOf(votes).phase - from]!;
}
