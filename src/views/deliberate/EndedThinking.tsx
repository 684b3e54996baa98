/** The whole thinking beside one that a method has ended, or drawn out. */
import type { ReactNode } from 'react';
import { ownTokens, type Run, tokenCost } from '../../core/run.ts';
import { describeEnding } from '../../methods/ending-words.ts';
import { methodOf } from '../../methods/table.ts';
import { repeats } from '../../share/compare.ts';
import { deliberate } from '../../state/deliberate.ts';
import { useDocument } from '../../state/document/store.ts';
import { runWith } from '../../state/runs.ts';
import { BeliefChart } from '../belief/BeliefChart.tsx';
import { GradeBadges } from '../runs/grades.tsx';
import { HeatLegend } from '../runs/heat.tsx';
import { PhaseBody, PhaseHead } from '../runs/phases.tsx';
import { PickToken, Replies } from '../runs/Replies.tsx';
import { RunButton } from '../runs/RunButton.tsx';
import { CostBar } from './SecondThoughts.tsx';

interface CardProps {
  title: string;
  run: Run;
  finished: boolean;
  running: boolean;
  /** The tokens that the belief's axis spans. */
  span: number;
  children?: ReactNode;
}

function ReplyCard({ title, run, finished, running, span, children }: CardProps): ReactNode {
  const phase = run.phases[0]!;
  const streaming = running && !finished;
  return (
    <section className="card phase" aria-label={title} aria-busy={streaming}>
      <PhaseHead
        title={title}
        tokens={ownTokens(phase)}
        end={finished || streaming ? phase.end : 'unfinished'}
      />
      {children}
      <PhaseBody {...{ phase, streaming }} unfinished={!finished}>
        <GradeBadges grade={run.grade} question={run.question} />
      </PhaseBody>
      <BeliefChart
        {...{ run, span }}
        stages={[{ title, phase }]}
        subject={title}
        unfinished={!finished}
        brief
      />
    </section>
  );
}

export default function EndedThinking({ running }: { running: boolean }): ReactNode {
  const { settings, runs, partial } = useDocument((document) => document);
  const { label } = methodOf(settings);
  const isWanted = (run?: Run): run is Run =>
    run !== undefined && run.phases.length > 0 && repeats(run, { settings });
  const whole = runWith(runs, 'baseline') ?? (partial.baseline?.phases[0] && partial.baseline);
  const ended = [...runs, partial.deliberated].find(isWanted);
  const span = Math.max(1, ...[whole, ended].map((run) => run?.phases[0]!.tokens.length ?? 0));
  if (!whole && !ended)
    return (
      <div className="placeholder">
        <p>
          {running
            ? 'Reading the question…'
            : 'Run a question. The model thinks it through once, and any limit or confidence is then tried on that thinking.'}
        </p>
      </div>
    );
  const isFinished = (run: Run): boolean => runs.includes(run);
  return (
    <Replies replies={[{ title: 'the whole thinking', run: whole, index: 0 }]}>
      <div className="revision ended-thinking">
        {whole && (
          <ReplyCard title="Left to think" run={whole} finished={isFinished(whole)} {...{ running, span }} />
        )}
        {ended ? (
          <PickToken value={undefined}>
            <ReplyCard title={label} run={ended} finished={isFinished(ended)} {...{ running, span }}>
              {isFinished(ended) && <p className="verdict number">{describeEnding(ended)}</p>}
            </ReplyCard>
          </PickToken>
        ) : (
          <div className="placeholder">
            <p>
              {running
                ? 'This answer follows once the thinking is written.'
                : 'There is no answer for this setting yet. Only its end has to be written.'}
            </p>
            {!running && (
              <RunButton
                label="Answer at this setting"
                loadLabel="Load model and answer"
                onRun={deliberate}
              />
            )}
          </div>
        )}
      </div>
      {ended && isFinished(ended) && (
        <CostBar
          costs={[tokenCost(ended) - (ended.signalTokens ?? 0)]}
          names={['thinking and answer']}
          baseline={whole && isFinished(whole) ? tokenCost(whole) : undefined}
          signalTokens={ended.signalTokens}
        />
      )}
      <HeatLegend />
    </Replies>
  );
}
