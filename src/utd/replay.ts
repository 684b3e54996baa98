import type { Outcome, Phase } from '../core/run.ts';
import type { Settings } from '../core/settings.ts';
import { firingPoint, type Rule, signalValues } from './window.ts';

/** What a rule makes of a draft. */
export interface Gated extends Pick<Outcome, 'firedAt' | 'ghost'> {
  /** The draft as far as it counts. */
  phase: Phase;
}

function withTokens(phase: Phase, tokens: Phase['tokens'], end: Phase['end']): Phase {
  return { ...phase, text: (phase.forced ?? '') + tokens.map(({ text }) => text).join(''), tokens, end };
}

/** A run's first phase with its ghost. Its `end` is still "halted" where the rest was not kept. */
export function wholeDraft({ phases: [draft], ghost }: Pick<Outcome, 'phases' | 'ghost'>): Phase | undefined {
  return draft && ghost ? withTokens(draft, [...draft.tokens, ...ghost.tokens], ghost.end) : draft;
}

/** Splits a draft after the token that fired. */
export function haltAt(draft: Phase, firedAt: number): Gated {
  return {
    firedAt,
    phase: withTokens(draft, draft.tokens.slice(0, firedAt + 1), 'halted'),
    ghost: { tokens: draft.tokens.slice(firedAt + 1), end: draft.end },
  };
}

/**
 * What a live run under `rule` would make of this draft, without the model. Pass `ended: false` for
 * a draft that is still being written.
 */
export function replay(
  draft: Phase,
  rule: Rule & Pick<Settings, 'halt'>,
  ended = draft.end !== 'halted',
): Gated {
  const firedAt = firingPoint(signalValues(draft.tokens, rule.signal), rule.window, rule.tau, ended);
  // A draft shorter than the window is over before it is judged.
  const halts = firedAt !== null && rule.halt === 'now' && draft.tokens.length >= rule.window;
  return halts ? haltAt(draft, firedAt) : { firedAt, phase: draft };
}

/**
 * How many draft tokens the second thoughts follow, or null where there are none. Runs of one
 * question that agree in this have the same critique and answer, whatever their w and τ.
 */
export function haltingPoint({ firedAt, phase }: Gated): number | null {
  return firedAt === null ? null : phase.tokens.length;
}
