/** What earlier runs of a question have written, so that a later one need not write it again. */
import type { Outcome } from '../core/run.ts';
import { type Settings, withMethodDefaults } from '../core/settings.ts';
import type { Written } from '../prompting/session.ts';
import { wholeDraft } from '../utd/replay.ts';
import { methodOf, writesFirst } from './table.ts';

/** The engine remembers greedy replies itself. A plug-in may read a token's alternatives, which a log lacks. */
export function wantsWritten(settings: Settings): boolean {
  const { reads, endsThinking = false } = methodOf(settings);
  return !settings.plugins && (settings.temperature > 0 || endsThinking || reads.includes('samples'));
}

/** Whether a method's first phase is the vanilla answer, or leaves that where the thinking is ended. */
export function opensAsVanilla(settings: Settings): boolean {
  const method = methodOf(settings);
  return method.drafts
    ? settings.protocol === 'prompted'
    : writesFirst(method) || Boolean(method.endsThinking);
}

/** Of a run under `own` settings, for one under `wanted`. The two share their model and subject. */
export function writtenBy(outcome: Outcome, own: Settings, wanted: Settings): Written[] {
  const first = wholeDraft(outcome);
  const [theirs, ours] = [own, wanted].map((settings) => withMethodDefaults(settings).sampleTemperature);
  return [
    ...(first && first.end !== 'halted' && opensAsVanilla(own) ? [{ draw: 0, phase: first }] : []),
    ...(theirs === ours ? (outcome.votes ?? []) : []).map(({ phase }, at) => ({
      draw: at + 1,
      phase: outcome.phases[phase]!,
    })),
  ];
}
