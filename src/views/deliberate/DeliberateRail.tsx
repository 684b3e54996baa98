import { lazy, memo, type ReactNode, Suspense } from 'react';
import { changeSettings, deliberationMethod, steersIfUnsure, useSettings } from '../../state/settings.ts';
import { Segmented } from '../controls/Segmented.tsx';
import { GenerationSettings } from '../settings/GenerationSettings.tsx';
import { PromptEditor } from '../settings/PromptEditor.tsx';
import { GateSettings } from './GateSettings.tsx';

const SteeringSettings = lazy(() => import('../steer/SteeringSettings.tsx'));

function Rethinking(): ReactNode {
  const steers = useSettings(steersIfUnsure);
  return (
    <>
      <Segmented
        label="Second thoughts"
        hint={
          steers
            ? 'The model answers afresh, with α·Δ added at one layer.'
            : 'The model reviews its draft in words.'
        }
        paper="critique"
        value={useSettings(deliberationMethod)}
        options={[
          { value: 'utd', label: 'Critique' },
          { value: 'utd-steer', label: 'Steering' },
        ]}
        onChange={(method) => changeSettings({ method })}
      />
      <Suspense>{steers && <SteeringSettings />}</Suspense>
    </>
  );
}

export const DeliberateRail = memo(function DeliberateRail(): ReactNode {
  return (
    <aside className="rail" aria-label="Settings">
      <h2 className="eyebrow">When to think twice</h2>
      <GateSettings />
      <Rethinking />
      <div className="rail-more">
        <GenerationSettings />
        <PromptEditor first="critique" />
      </div>
    </aside>
  );
});
