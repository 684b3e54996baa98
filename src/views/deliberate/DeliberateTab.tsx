import { lazy, memo, type ReactNode, Suspense } from 'react';
import { GATED_METHODS, METHOD_NAMES, methodOf } from '../../methods/table.ts';
import { deliberate, hasDraft } from '../../state/deliberate.ts';
import { choose, useDocument, useTask } from '../../state/document/store.ts';
import { deliberationMethod, useSettings, useThinkingMode } from '../../state/settings.ts';
import { Segmented } from '../controls/fields.tsx';
import { FailureNotice } from '../controls/notices.tsx';
import { Provenance } from '../runs/Provenance.tsx';
import { QuestionComposer } from '../runs/QuestionComposer.tsx';
import { BeliefSwitch, GenerationSettings, PromptEditor, ThinkingSwitch } from '../settings/generation.tsx';
import { Deliberation } from './Deliberation.tsx';
import { GateSettings } from './GateSettings.tsx';
import { BudgetSettings, ExitSettings, SampleSettings } from './method-fields.tsx';
import './deliberate.css';

const SteeringSettings = lazy(() => import('../steer/SteeringSettings.tsx'));

function Rethinking(): ReactNode {
  const method = useSettings(deliberationMethod);
  const { steers, votes, description } = methodOf({ method });
  return (
    <>
      <Segmented
        label="Second thoughts"
        hint={description}
        paper="critique"
        value={method}
        options={GATED_METHODS.map((value) => ({ value, label: methodOf({ method: value }).secondThought! }))}
        onChange={(value) => choose({ method: value })}
      />
      {votes && <SampleSettings />}
      <Suspense>{steers && <SteeringSettings />}</Suspense>
    </>
  );
}

const ENDINGS = METHOD_NAMES.filter((method) => methodOf({ method }).endsThinking);

const DeliberateRail = memo(function DeliberateRail(): ReactNode {
  const method = useSettings(deliberationMethod);
  const thinks = useThinkingMode() === 'on';
  const { endsThinking, reads, description } = methodOf({ method });
  return (
    <aside className="rail" aria-label="Settings">
      <ThinkingSwitch />
      {thinks && (
        <Segmented
          label="Method"
          hint={endsThinking ? description : 'A draft, and a second thought if a signal crosses τ.'}
          value={endsThinking ? method : GATED_METHODS[0]!}
          options={[
            { value: GATED_METHODS[0]!, label: 'Think twice' },
            ...ENDINGS.map((value) => ({ value, label: methodOf({ method: value }).label })),
          ]}
          onChange={(value) => choose({ method: value })}
        />
      )}
      <h2 className="eyebrow">{endsThinking ? 'When to stop thinking' : 'When to think twice'}</h2>
      {endsThinking ? (
        reads.includes('confidence') ? (
          <ExitSettings />
        ) : (
          <BudgetSettings />
        )
      ) : (
        <>
          <GateSettings />
          <Rethinking />
        </>
      )}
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
  const drafted = useDocument(
    ({ runs, settings }) => !methodOf(settings).endsThinking && runs.some(hasDraft),
  );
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
