import type { CSSProperties, ReactNode } from 'react';
import { type Run, tokenCost } from '../../core/run.ts';
import { methodOf } from '../../methods/table.ts';
import { Badge } from '../controls/Badge.tsx';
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
  /** The text that "Changes" compares with. */
  baseline?: string;
  /** Stands in for a run that is neither there nor under way. */
  empty: ReactNode;
  /** A steered answer's colour. */
  highlight?: string;
  /** Where its Δ comes from. */
  source?: string;
  /** Its place after a draft that is on screen, and that shows the cost of both. */
  step?: number;
}

/** One method's last phase, with its cost and grade. */
export function AnswerCard({
  title,
  recipe,
  run,
  awaiting,
  finished,
  running,
  baseline,
  empty,
  highlight,
  source,
  step,
}: Props): ReactNode {
  const streaming = running && !finished;
  // "Wait," starts with the vanilla answer, which has its own card.
  const waits = run && methodOf(run.settings).waits;
  const phase = waits ? run.phases[1] : run?.phases.at(-1);
  const charged = run && phase && !step ? tokenCost(run) - phase.tokens.length : 0;
  return (
    <section
      className={`card phase answer-card ${highlight ? 'highlight' : ''}`}
      style={{ '--series': highlight } as CSSProperties}
      aria-label={title}
      aria-busy={streaming}
    >
      <div>
        <PhaseHead
          {...{ title, step }}
          tokens={phase?.tokens.length}
          charged={
            charged > 0 ? `${charged} ${run!.phases.length > 1 ? 'before' : 'for the pair'}` : undefined
          }
          end={finished || running ? phase?.end : 'unfinished'}
        >
          {source && <Badge>{source}</Badge>}
        </PhaseHead>
        <p className="hint answer-recipe">
          {recipe} {run?.steering && <Strength steering={run.steering} />}
        </p>
      </div>
      {phase || streaming ? (
        <PhaseBody {...{ phase, awaiting, streaming, baseline }}>
          {run && <GradeBadges grade={run.grade} question={run.question} />}
        </PhaseBody>
      ) : (
        <div className="placeholder">{empty}</div>
      )}
    </section>
  );
}
