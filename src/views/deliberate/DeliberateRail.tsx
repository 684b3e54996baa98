import { memo, type ReactNode } from 'react';
import { GenerationSettings } from '../settings/GenerationSettings.tsx';
import { PromptEditor } from '../settings/PromptEditor.tsx';
import { GateSettings } from './GateSettings.tsx';

export const DeliberateRail = memo(function DeliberateRail(): ReactNode {
  return (
    <aside className="rail" aria-label="Settings">
      <h2 className="eyebrow">When to think twice</h2>
      <GateSettings />
      <div className="rail-more">
        <GenerationSettings />
        <PromptEditor first="critique" />
      </div>
    </aside>
  );
});
