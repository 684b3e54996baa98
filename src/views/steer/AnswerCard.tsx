import type { ReactNode } from 'react';
import { type Run, tokenCost } from '../../core/run.ts';
import type { Signal } from '../../core/settings.ts';
import { GradeBadges } from '../runs/GradeBadges.tsx';
import { PhaseBody } from '../runs/PhaseBody.tsx';
import { PhaseHead } from '../runs/PhaseHead.tsx';
import { Strength } from './Strength.tsx';

interface Props {
  title: string;
  /** How this answer comes about, in a line. */
  recipe: string;
  run?: Run;
  awaiting?: string;
  finished: boolean;
  /** Whether the task that would finish it is under way. */
  running: boolean;
  signal: Signal;
  /** The text that "Changes" compares with. */
  baseline?: string;
  /** Stands in for a run that is neither there nor under way. */
  empty: ReactNode;
  highlight?: boolean;
}

/** One method's last phase, with its cost and grade. */
export function AnswerCard({
  title,
  recipe,
  run,
  awaiting,
  finished,
  running,
  signal,
  baseline,
  empty,
  highlight,
}: Props): ReactNode {
  // "Wait," starts with the vanilla answer, which has its own card.
  const streaming = running && !finished;
  const waits = run?.settings.method === 'wait';
  const phase = run?.phases[waits ? 1 : 0];
  const charged = phase ? tokenCost(run) - phase.tokens.length : 0;
  return (
    <section
      className={`card phase answer-card ${highlight ? 'highlight' : ''}`}
      aria-label={title}
      aria-busy={streaming}
    >
      <div>
        <PhaseHead
          title={title}
          tokens={phase?.tokens.length}
          charged={charged > 0 ? `${charged} ${waits ? 'before' : 'for the pair'}` : undefined}
          end={finished || running ? phase?.end : 'unfinished'}
        />
        <p className="hint answer-recipe">
          {recipe} {run?.steering && <Strength steering={run.steering} />}
        </p>
      </div>
      {phase || streaming ? (
        <PhaseBody {...{ phase, awaiting, signal, streaming, baseline }}>
          {run && <GradeBadges grade={run.grade} question={run.question} />}
        </PhaseBody>
      ) : (
        <div className="placeholder">{empty}</div>
      )}
    </section>
  );
}
