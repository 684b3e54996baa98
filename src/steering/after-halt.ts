/** Steering that starts where a draft was halted, and keeps what was written up to there. */
import { UserError } from '../core/errors.ts';
import type { Run } from '../core/run.ts';
import type { Settings } from '../core/settings.ts';
import { splitThinking } from '../core/thinking.ts';
import { generatedIds, idsThrough, type Turn } from '../prompting/turn.ts';

export const carriesOn = ({ positions }: Pick<Settings, 'positions'>): boolean => positions === 'after-halt';

/** Whether a gated run's steered answer is the one that follows a halt after `point` tokens. */
export function steersAfter({ settings, phases }: Run, point: number | null): boolean {
  return phases.length > 1 && (!carriesOn(settings) || phases[0]!.tokens.length === point);
}

/** For a gated method that steers. */
export function checkHalts(settings: Pick<Settings, 'positions' | 'halt'>): void {
  if (carriesOn(settings) && settings.halt === 'end')
    throw new UserError(
      'bad-input',
      'Steering after the halt needs a draft that halts where it fires, and this one is set to run to its end.',
    );
}

/**
 * The rest of a halted draft, as a turn of its own. What the draft has said is its forced start, so it is graded
 * with the rest and charged only to the draft. Thinking that was closed before the halt stays with the draft.
 */
export function restOf(draft: Turn): Turn {
  const isThinking = draft.phase.thinking?.closed === false;
  const text = isThinking ? draft.phase.text : splitThinking(draft.phase).answer;
  return {
    context: { ids: idsThrough(draft) },
    messages: draft.messages,
    kept: generatedIds(draft),
    phase: {
      kind: 'answer',
      text,
      ...(text && { forced: text }),
      tokens: [],
      end: 'stop',
      ...(isThinking && { thinking: { tokens: 0, closed: false } }),
    },
  };
}
