import type { ReactNode } from 'react';
import { isUsable } from '../../steering/pairs/tally.ts';
import { type Transition, type TransitionCounts, TRANSITIONS } from '../../steering/trigger/card.ts';

const MEANINGS: Record<Transition, string> = {
  'wrong-right': 'mended',
  'right-right': 'kept',
  'right-wrong': 'spoilt',
  'wrong-wrong': 'still wrong',
};

/** What the review made of the first answers. A trigger learns from the coloured two. */
export function Transitions({ counts }: { counts: TransitionCounts }): ReactNode {
  return (
    <dl className="transitions number">
      {TRANSITIONS.map((transition) => (
        <div key={transition} className={isUsable({ transition }) ? 'usable' : undefined}>
          <dt>
            {transition.replace('-', ' → ')} <span>{MEANINGS[transition]}</span>
          </dt>
          <dd>{counts[transition].toLocaleString('en')}</dd>
        </div>
      ))}
    </dl>
  );
}
