import { lazy, memo, type ReactNode, Suspense } from 'react';
import { deliberate, hasDraft } from '../../state/deliberate.ts';
import { choose, useDocument, useTask } from '../../state/document/store.ts';
import { deliberationMethod, steersIfUnsure, useSettings } from '../../state/settings.ts';
import { Segmented } from '../controls/fields.tsx';
import { FailureNotice } from '../controls/notices.tsx';
import { Provenance } from '../runs/Provenance.tsx';
import { QuestionComposer } from '../runs/QuestionComposer.tsx';
import { BeliefSwitch, GenerationSettings, PromptEditor, ThinkingSwitch } from '../settings/generation.tsx';
import { Deliberation } from './Deliberation.tsx';
import { GateSettings } from './GateSettings.tsx';
import './deliberate.css';

const SteeringSettings = lazy(() => import('../steer/SteeringSettings.tsx'));

function Rethinking(): ReactNode {
  const steers = useSettings(steersIfUnsure);
  return (
    <>
      <Segmented
        label="Second thoughts"
        hint={
          steers
            ? 'The model answers with α·Δ added to its hidden states.'
            : 'The model reviews its draft in words.'
        }
        paper="critique"
        value={useSettings(deliberationMethod)}
        options={[
          { value: 'utd', label: 'Critique' },
          { value: 'utd-steer', label: 'Steering' },
        ]}
        onChange={(method) => choose({ method })}
      />
      <Suspense>{steers && <SteeringSettings />}</Suspense>
    </>
  );
}

const DeliberateRail = memo(function DeliberateRail(): ReactNode {
  return (
    <aside className="rail" aria-label="Settings">
      <ThinkingSwitch />
      <h2 className="eyebrow">When to think twice</h2>
      <GateSettings />
      <Rethinking />
      <BeliefSwitch />
      <div className="rail-more">
        <GenerationSettings />
        <PromptEditor first="critique" />
      </div>
    </aside>
  );
});

export function DeliberateTab(): ReactNode {
  const task = useTask('deliberate');
  const { running, failure } = task.useState();
  const drafted = useDocument((document) => document.runs.some(hasDraft));
  return (
    <div className="page">
      <div className="page-body">
        <QuestionComposer running={running} onRun={deliberate} onStop={task.cancel} />
        <FailureNotice failure={failure} />
        <Provenance>
          {drafted && 'Drag the τ line to choose where it doubts itself. Click a word to branch.'}
        </Provenance>
        <Deliberation running={running} />
      </div>
      <DeliberateRail />
    </div>
  );
}
