/** Adds belief to a session's phases while a method writes them. No method knows of it, so none writes differently. */
import { BeliefTrack } from '../belief/read.ts';
import type { Outcome } from '../core/run.ts';
import type { Session } from '../prompting/session.ts';
import type { Turn } from '../prompting/turn.ts';
import { wholeDraft } from '../utd/replay.ts';

export class RunBelief {
  private readonly tracks: BeliefTrack[] = [];

  constructor(private readonly session: Session) {}

  begin(turn: Turn): void {
    this.tracks.push(new BeliefTrack(this.session, turn, () => this.session.update({})));
  }

  /** Starts the read-outs that this outcome calls for, and gives it with those that are in. */
  follow(outcome: Outcome): Outcome {
    const { ghost } = outcome;
    const phases = outcome.phases.map((phase, index) => {
      const track = this.tracks[index]!;
      track.see(index === 0 ? wholeDraft(outcome)! : phase);
      if (index < this.session.finishedPhases) track.seeEnd(phase);
      return { ...phase, belief: track.upTo(phase.tokens.length) };
    });
    return {
      ...outcome,
      phases,
      ...(ghost && {
        ghost: { ...ghost, belief: this.tracks[0]!.upTo(phases[0]!.tokens.length + ghost.tokens.length) },
      }),
    };
  }

  async finish(outcome: Outcome): Promise<Outcome> {
    this.follow(outcome);
    if (outcome.ghost) this.tracks[0]!.seeEnd(wholeDraft(outcome)!);
    await Promise.all(this.tracks.map((track) => track.finished()));
    return this.follow(outcome);
  }
}
