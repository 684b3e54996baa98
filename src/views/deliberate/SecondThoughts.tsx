import { memo, type ReactNode } from 'react';
import type { Stage } from '../../belief/words.ts';
import type { Phase, Run } from '../../core/run.ts';
import { methodOf } from '../../methods/table.ts';
import { deliberate } from '../../state/deliberate.ts';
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
  signalTokens?: number;
}

const NAMES = ['draft', 'critique', 'answer'];

export function CostBar({ costs, baseline, names, signalTokens = 0 }: CostBarProps): ReactNode {
  const total = costs.reduce((sum, cost) => sum + cost, signalTokens);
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
        {signalTokens > 0 && (
          <span className="cost-signal" style={{ flexGrow: signalTokens }}>
            signal {signalTokens}
          </span>
        )}
      </div>
    </div>
  );
}

export interface SecondThoughtProps {
  run: Run;
  streaming: boolean;
  finished: boolean;
  /** The whole draft, and its length in tokens once that is known. */
  wholeDraft: Phase;
  draftTokens?: number;
  /** The draft's tokens that count, and what its signal cost. */
  point: number;
  signalTokens: number;
}

const answerTitle = (run: Run): string => (methodOf(run.settings).waits ? '“Wait,”' : 'Refined answer');

/** A run's phases under the titles of their cards. The draft has the tokens on screen, which a curve lights. */
export function stagesOf(run: Run, wholeDraft: Phase): Stage[] {
  const [draft, ...rest] = run.phases;
  return [
    { title: 'Draft', phase: { ...draft!, tokens: wholeDraft.tokens.slice(0, draft!.tokens.length) } },
    ...rest.map((phase) => ({ title: phase.kind === 'critique' ? 'Critique' : answerTitle(run), phase })),
  ];
}

/** What follows one halting point: a critique and the refined answer, or the turn after “Wait,”. */
export const SecondThoughts = memo(function SecondThoughts({
  run,
  streaming,
  finished,
  wholeDraft,
  draftTokens,
  signalTokens,
}: SecondThoughtProps): ReactNode {
  const { waits } = methodOf(run.settings);
  const rest = run.phases.slice(1);
  const [critique, answer] = waits ? [undefined, rest[0]] : rest;
  const title = answerTitle(run);
  const isStopped = !finished && !streaming;
  return (
    <>
      <div className={waits ? 'second' : 'revision'}>
        {!waits && (
          <section className="card phase" aria-label="Critique" aria-busy={streaming && !answer}>
            <PhaseHead
              title="Critique"
              step={2}
              tokens={critique?.tokens.length}
              end={isStopped && !answer ? 'unfinished' : critique?.end}
            />
            <PhaseBody phase={critique} streaming={streaming && !answer} unfinished={!finished && !answer} />
          </section>
        )}
        <section className="card phase" aria-label={title} aria-busy={streaming}>
          <PhaseHead
            title={title}
            step={waits ? 2 : 3}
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
      {!isStopped && (
        <CostBar
          costs={run.phases.map(({ tokens }) => tokens.length)}
          baseline={draftTokens}
          names={waits ? ['draft', '“Wait,”'] : undefined}
          signalTokens={signalTokens}
        />
      )}
    </>
  );
});

/** Offers to compute the second thoughts of a halting point that has none. */
export const NoSecondThoughtYet = memo(function NoSecondThoughtYet({
  critiques,
}: {
  critiques?: boolean;
}): ReactNode {
  const [noun, verb] = critiques ? ['critique', 'Critique'] : ['second thought', 'Think again'];
  return (
    <div className="placeholder">
      <p>There is no finished {noun} for this halting point yet.</p>
      <RunButton
        label={`${verb} from here`}
        loadLabel={`Load model and ${verb.toLowerCase()}`}
        onRun={deliberate}
      />
    </div>
  );
});
