import './deliberate.css';
import type { ReactNode } from 'react';
import { deliberate, deliberateTask, hasDraft } from '../../state/deliberate.ts';
import { useRuns } from '../../state/runs.ts';
import { FailureNotice } from '../controls/Notice.tsx';
import { Provenance } from '../runs/Provenance.tsx';
import { QuestionComposer } from '../runs/QuestionComposer.tsx';
import { DeliberateRail } from './DeliberateRail.tsx';
import { Deliberation } from './Deliberation.tsx';

export function DeliberateTab(): ReactNode {
  const { running, failure } = deliberateTask.useState();
  const drafted = useRuns((state) => state.runs.some(hasDraft));
  return (
    <div className="page">
      <div className="page-body">
        <QuestionComposer running={running} onRun={deliberate} onStop={deliberateTask.cancel} />
        <FailureNotice failure={failure} />
        <Provenance>{drafted && 'Drag the τ line to choose where the model doubts itself.'}</Provenance>
        <Deliberation running={running} />
      </div>
      <DeliberateRail />
    </div>
  );
}
