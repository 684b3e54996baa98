import type { UserError } from '../core/errors.ts';
import type { Outcome, Phase } from '../core/run.ts';
import { emptyPhase, type Reply, type Turn } from '../prompting/reply.ts';
import { generate, type Trial } from '../prompting/session.ts';

/** An outcome in the making, which reports each change. */
export class Attempt {
  outcome: Outcome = { promptIds: [], phases: [], firedAt: null };
  private finishedPhases = 0;

  constructor(
    readonly trial: Trial,
    private readonly onUpdate?: (outcome: Outcome) => void,
  ) {}

  update(change: Partial<Outcome>): void {
    this.outcome = { ...this.outcome, ...change };
    if (!this.trial.call.signal?.aborted) this.onUpdate?.(this.outcome);
  }

  /** Shows the phase that is being written, after those that are finished. */
  show(phase: Phase, change: Partial<Outcome> = {}): void {
    this.update({ ...change, phases: [...this.outcome.phases.slice(0, this.finishedPhases), phase] });
  }

  finish(phase: Phase, change: Partial<Outcome> = {}): void {
    this.show(phase, change);
    this.finishedPhases++;
  }

  /** Shows a turn's phase before its first token. */
  begin(turn: Turn): void {
    this.show(emptyPhase(turn), this.finishedPhases === 0 ? { promptIds: [...turn.context.ids] } : {});
  }

  /** Generates the next phase. */
  async write(turn: Turn): Promise<Reply> {
    this.begin(turn);
    const reply = await generate(this.trial, turn, (phase) => this.show(phase));
    this.finish(reply.phase);
    return reply;
  }

  failed({ code, message }: UserError): Outcome {
    const { promptIds, phases, firedAt } = this.outcome;
    const finished = phases.slice(0, this.finishedPhases);
    return {
      promptIds,
      phases: finished,
      firedAt: finished.length > 0 ? firedAt : null,
      error: { code, message },
    };
  }
}
