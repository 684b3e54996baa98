import './steer.css';
import type { ReactNode } from 'react';
import { useModel } from '../../state/model.ts';
import { useRuns } from '../../state/runs.ts';
import { useSettings } from '../../state/settings.ts';
import {
  baselinesTask,
  runOf,
  runSteer,
  steeredRuns,
  steerTask,
  stopSteer,
  useVector,
} from '../../state/steer.ts';
import { FailureNotice } from '../controls/Notice.tsx';
import { HeatLegend } from '../runs/HeatLegend.tsx';
import { Provenance } from '../runs/Provenance.tsx';
import { QuestionComposer } from '../runs/QuestionComposer.tsx';
import { AnswerCard } from './AnswerCard.tsx';
import { Dials } from './Dials.tsx';
import { SteerRail } from './SteerRail.tsx';

export default function SteerTab(): ReactNode {
  const settings = useSettings();
  const { runs, partial } = useRuns();
  const ready = useModel((model) => model.info !== undefined);
  const hasVector = useVector((state) => state.vector !== undefined);
  const baselines = baselinesTask.useState();
  const steering = steerTask.useState();
  const { signal, layer, alpha, source } = settings;

  const vanilla = runOf(runs, 'vanilla');
  const wait = runOf(runs, 'wait');
  const [known] = steeredRuns(runs, settings);
  const steered = known ?? steeredRuns(partial.steer ? [partial.steer] : [], settings)[0];
  const baseline = vanilla?.phases[0]?.text;
  const empty = <p>{ready ? 'Run to see this answer.' : 'This answer needs the model.'}</p>;
  return (
    <div className="page">
      <div className="page-body">
        <QuestionComposer
          running={baselines.running || steering.running}
          onRun={runSteer}
          onStop={stopSteer}
        />
        <FailureNotice failure={baselines.failure ?? steering.failure} />
        <Provenance>Slide α, and watch the steered answer change.</Provenance>
        <Dials />
        <div className="answers">
          <AnswerCard
            title="Vanilla"
            recipe="The model answers once."
            run={vanilla ?? partial.vanilla}
            finished={!!vanilla}
            running={baselines.running}
            {...{ signal, empty }}
          />
          <AnswerCard
            title="“Wait,”"
            recipe="After that answer, a second turn is forced to begin with doubt. "
            run={wait ?? partial.wait}
            awaiting="Waiting for the vanilla answer"
            finished={!!wait}
            running={baselines.running}
            {...{ signal, empty, baseline }}
          />
          <AnswerCard
            highlight
            title="Steered"
            recipe={`Answers once, with ${String(alpha).replace('-', '−')} × Δ added at layer ${layer}.`}
            run={steered}
            awaiting={source === 'pair' ? 'Taking Δ from a plain and a reviewed answer' : undefined}
            finished={!!known}
            running={steering.running}
            empty={source === 'vector' && !hasVector ? <p>Open a control vector to steer with.</p> : empty}
            {...{ signal, baseline }}
          />
        </div>
        <HeatLegend signal={signal} />
      </div>
      <SteerRail />
    </div>
  );
}
