/** How a rerun differs from the run that it repeats. */
import type { ModelInfo } from '../core/model-info.ts';
import { type Phase, type Run, type RunToken, signalIn } from '../core/run.ts';
import { follows, type Recipe, recipeOf } from '../methods/identity.ts';
import { methodOf, TRAIT_SETTINGS } from '../methods/table.ts';
import { haltingPoint, replay, wholeDraft } from '../utd/replay.ts';
import { tokenSignalFor } from '../utd/signals.ts';

const TOKENS_BEFORE = 8;
const TOKENS_AFTER = 6;

export interface Divergence {
  phase: Phase['kind'];
  /** Zero-based, among the phase's tokens. */
  at: number;
  /** The last words that both have, and how each goes on. Empty where one ends. */
  before: string;
  theirs: string;
  ours: string;
}

export interface Comparison {
  /** Absent where the texts are the same, token for token. */
  divergence?: Divergence;
  /** The tokens that agree before any divergence, and the largest gap in their signal. */
  agreeing: number;
  largestGap: number;
}

/** Whether a run has a recipe's method and steering. Its draft can be replayed under any gate. */
export function repeats(run: Run, { settings, file }: Recipe): boolean {
  const recipe = { settings: { ...settings, signal: tokenSignalFor(settings) }, file };
  return follows(run, recipe, ...TRAIT_SETTINGS.drafts, ...TRAIT_SETTINGS.gated);
}

/** The recorded run that `ours` repeats. One draft is recorded with one critique for each halting point. */
export function counterpart(recorded: readonly Run[], ours: Run): Run | undefined {
  const alike = recorded.filter((run) => repeats(run, recipeOf(ours)));
  if (!methodOf(ours.settings).gated || !alike[0]) return alike[0];
  const point = haltingPoint(replay(wholeDraft(alike[0])!, ours.settings));
  return alike.find(({ firedAt, phases }) => haltingPoint({ firedAt, phase: phases[0]! }) === point);
}

const textOf = (tokens: RunToken[]): string => tokens.map(({ text }) => text).join('');

export function compareRuns(theirs: Run, ours: Run): Comparison {
  const signal = tokenSignalFor(theirs.settings);
  let [agreeing, largestGap] = [0, 0];
  // Counted tokens first, in the order of writing; then the rest of a halted draft, where both kept it.
  const count = Math.max(theirs.phases.length, ours.phases.length);
  const pairs = Array.from({ length: count }, (_, at) => [theirs.phases[at], ours.phases[at]]);
  if (theirs.ghost && ours.ghost) pairs.push([wholeDraft(theirs), wholeDraft(ours)]);
  for (const [index, [first, second]] of pairs.entries()) {
    const [a, b] = [first?.tokens ?? [], second?.tokens ?? []];
    let at = index < count ? 0 : theirs.phases[0]!.tokens.length;
    for (; a[at] && a[at]!.text === b[at]?.text; at++, agreeing++)
      largestGap = Math.max(largestGap, Math.abs(signalIn(a[at]!, signal)! - signalIn(b[at]!, signal)!));
    if (at === a.length && at === b.length) continue;
    const divergence = {
      phase: (first ?? second)!.kind,
      at,
      before: textOf(a.slice(Math.max(0, at - TOKENS_BEFORE), at)),
      theirs: textOf(a.slice(at, at + TOKENS_AFTER)),
      ours: textOf(b.slice(at, at + TOKENS_AFTER)),
    };
    return { divergence, agreeing, largestGap };
  }
  return { agreeing, largestGap };
}

const SET_UP: [label: string, read: (model: ModelInfo) => string][] = [
  ['Model', ({ name }) => name],
  ['Revision', ({ revision }) => revision.slice(0, 16)],
  ['Adapter', ({ adapter, adapterName }) => (adapter ? `${adapterName} (${adapter.slice(0, 16)})` : 'none')],
  ['Precision', ({ weights }) => weights],
  ['Backend', ({ backend }) => backend],
  ['Device', ({ device }) => device],
];

export function setUpDifferences(
  theirs: ModelInfo,
  ours: ModelInfo,
): { label: string; theirs: string; ours: string }[] {
  return SET_UP.map(([label, read]) => ({ label, theirs: read(theirs), ours: read(ours) })).filter(
    (row) => row.theirs !== row.ours,
  );
}
