import type { ReactNode } from 'react';
import { type Run, tokenCost } from '../../core/run.ts';
import type { Signal } from '../../core/settings.ts';
import { GradeBadges } from '../runs/GradeBadges.tsx';
import { PhaseBody } from '../runs/PhaseBody.tsx';
import { PhaseHead } from '../runs/PhaseHead.tsx';

interface Props {
  title: string;
  /** How this answer comes about, in a line. */
  recipe: ReactNode;
  run?: Run;
  streaming: boolean;
  signal: Signal;
  /** The text that "Changes" compares with. */
  baseline?: string;
  /** Stands in for a run that is neither there nor under way. */
  empty: ReactNode;
  highlight?: boolean;
  children?: ReactNode;
}

/** One method's last phase, with its cost and grade. */
export function AnswerCard({
  title,
  recipe,
  run,
  streaming,
  signal,
  baseline,
  empty,
  highlight,
  children,
}: Props): ReactNode {
  // "Wait," starts with the vanilla answer, which has its own card.
  const phase = run?.phases[run.settings.method === 'wait' ? 1 : 0];
  return (
    <section
      className={`card phase answer-card ${highlight ? 'highlight' : ''}`}
      aria-label={title}
      aria-busy={streaming}
    >
      <div>
        <PhaseHead title={title} tokens={phase && tokenCost(run)} end={streaming ? undefined : phase?.end} />
        <p className="hint answer-recipe">{recipe}</p>
      </div>
      {phase || streaming ? (
        <PhaseBody {...{ phase, signal, streaming, baseline }}>
          {run && <GradeBadges grade={run.grade} question={run.question} />}
        </PhaseBody>
      ) : (
        <div className="placeholder">{empty}</div>
      )}
      {children}
    </section>
  );
}
