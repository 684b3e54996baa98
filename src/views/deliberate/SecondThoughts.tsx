import { memo, type ReactNode } from 'react';
import type { Phase, Run } from '../../core/run.ts';
import { deliberate } from '../../state/deliberate.ts';
import { BeliefChart } from '../belief/BeliefChart.tsx';
import { GradeBadges } from '../runs/grades.tsx';
import { countTokens } from '../runs/format.ts';
import { PhaseBody, PhaseHead } from '../runs/phases.tsx';
import { RunButton } from '../runs/RunButton.tsx';

interface CostBarProps {
  /** Tokens of the draft, the critique and the refined answer. */
  costs: number[];
  /** Tokens of the whole draft, which is what not deliberating costs. */
  baseline?: number;
  /** Names for the three parts. With these, a part that costs nothing is left out. */
  names?: string[];
}

const NAMES = ['draft', 'critique', 'answer'];

export function CostBar({ costs, baseline, names }: CostBarProps): ReactNode {
  const total = costs.reduce((sum, cost) => sum + cost, 0);
  return (
    <div className="row cost">
      <p className="number">
        <strong>{countTokens(total)}</strong>{' '}
        {!!baseline && (
          <span className="hint">{(total / baseline).toFixed(1)}× the cost of answering once</span>
        )}
      </p>
      <div className="cost-bar hint number">
        {costs.map((cost, at) => (
          <span key={at} hidden={names && cost === 0} style={{ flexGrow: cost }}>
            {(names ?? NAMES)[at]} {cost}
          </span>
        ))}
      </div>
    </div>
  );
}

interface Props {
  run: Run;
  streaming: boolean;
  finished: boolean;
  /** The whole draft, and its length in tokens once that is known. */
  wholeDraft: Phase;
  draftTokens?: number;
}

/** The critique and the refined answer of one halting point. */
export const SecondThoughts = memo(function SecondThoughts({
  run,
  streaming,
  finished,
  wholeDraft,
  draftTokens,
}: Props): ReactNode {
  const [draft, critique, answer] = run.phases;
  const isStopped = !finished && !streaming;
  return (
    <>
      <div className="revision">
        <section className="card phase" aria-label="Critique" aria-busy={streaming && !answer}>
          <PhaseHead
            title="Critique"
            step={2}
            tokens={critique?.tokens.length}
            end={isStopped && !answer ? 'unfinished' : critique?.end}
          />
          <PhaseBody phase={critique} streaming={streaming && !answer} unfinished={!finished && !answer} />
        </section>
        <section className="card phase" aria-label="Refined answer" aria-busy={streaming}>
          <PhaseHead
            title="Refined answer"
            step={3}
            tokens={answer?.tokens.length}
            end={isStopped ? 'unfinished' : answer?.end}
          />
          {answer && (
            <PhaseBody phase={answer} baseline={wholeDraft} unfinished={!finished} streaming={streaming}>
              <GradeBadges grade={run.grade} question={run.question} />
            </PhaseBody>
          )}
        </section>
      </div>
      {critique?.belief && (
        <div className="card belief-card">
          <BeliefChart
            run={run}
            stages={[
              // The tokens on screen are the whole draft's, which the curve lights.
              {
                title: 'Draft',
                phase: { ...draft!, tokens: wholeDraft.tokens.slice(0, draft!.tokens.length) },
              },
              { title: 'Critique', phase: critique },
              ...(answer ? [{ title: 'Refined answer', phase: answer }] : []),
            ]}
            subject="the whole run"
            unfinished={!finished}
          />
        </div>
      )}
      {!isStopped && <CostBar costs={run.phases.map(({ tokens }) => tokens.length)} baseline={draftTokens} />}
    </>
  );
});

/** Offers to compute the second thoughts of a halting point that has none. */
export const NoCritiqueYet = memo(function NoCritiqueYet(): ReactNode {
  return (
    <div className="placeholder">
      <p>There is no finished critique for this halting point yet.</p>
      <RunButton label="Critique from here" loadLabel="Load model and critique" onRun={deliberate} />
    </div>
  );
});
