import type { CSSProperties, ReactNode } from 'react';
import { type Phase, type Run, type Steering, tokenCost } from '../../core/run.ts';
import { methodOf } from '../../methods/table.ts';
import { BeliefChart } from '../belief/BeliefChart.tsx';
import { Badge } from '../controls/elements.tsx';
import { formatPercent } from '../runs/format.ts';
import { GradeBadges } from '../runs/grades.tsx';
import { PhaseBody, PhaseHead } from '../runs/phases.tsx';

/** How hard the vector pushes, against the hidden state that it is added to. */
function Strength({ steering: { norm, hiddenNorm } }: { steering: Steering }): ReactNode {
  if (!hiddenNorm) return <span className="strength">‖α·Δ‖ is {norm.toFixed(1)}.</span>;
  return (
    <span className="strength number">
      <span>
        ‖α·Δ‖ is <strong>{formatPercent(norm / hiddenNorm)}</strong> of the median ‖h‖
      </span>
      <span className="meter" aria-hidden>
        <span style={{ width: `${100 * Math.min(1, norm / hiddenNorm)}%` }} />
      </span>
    </span>
  );
}

interface Props {
  title: string;
  /** How this answer comes about, in a line. */
  recipe: string;
  run?: Run;
  awaiting?: string;
  finished: boolean;
  /** Whether the task that would finish it is under way. */
  running: boolean;
  /** What "Diff" compares with. */
  baseline?: Phase;
  /** Stands in for a run that is neither there nor under way. */
  empty: ReactNode;
  /** A steered answer's colour. */
  highlight?: string;
  /** Where its Δ comes from. */
  source?: string;
  /** The card's number where it follows a draft. The cost of both is then shown below them, not here. */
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
        <PhaseBody {...{ phase, awaiting, streaming, baseline }} unfinished={!finished}>
          {run && <GradeBadges grade={run.grade} question={run.question} />}
        </PhaseBody>
      ) : (
        <div className="placeholder">{empty}</div>
      )}
      {run && phase && (
        <BeliefChart
          run={run}
          stages={[
            ...(waits
              ? [{ title: 'First answer', phase: baseline?.belief ? baseline : run.phases[0]! }]
              : []),
            { title, phase },
          ]}
          subject={title}
          unfinished={!finished}
          brief
        />
      )}
    </section>
  );
}
