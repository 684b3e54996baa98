import type { ReactNode } from 'react';
import { useDocument, useRunner } from '../../state/document/store.ts';
import { steeringMethod, steersIfUnsure, useSettings, useThinkingMode } from '../../state/settings.ts';
import { controlsOf, useDeltas } from '../../state/sources.ts';
import { turnDials } from '../../state/steer.ts';
import { fileOf, fitting, useTriggers } from '../../state/triggers.ts';
import { Field, Segmented } from '../controls/fields.tsx';
import { GateSettings } from '../deliberate/GateSettings.tsx';
import { BeliefSwitch, GenerationSettings, PromptEditor, ThinkingSwitch } from '../settings/generation.tsx';
import { LayersField } from './LayersField.tsx';
import { CarryOnChoice, SourceSettings } from './SteeringSettings.tsx';
import { SOURCE_LABELS, fileLabel } from './labels.ts';

function RivalChoice(): ReactNode {
  const [delta, rival] = useDeltas();
  const triggers = fitting(useTriggers().triggers, useRunner()).filter(
    ({ hash }) => delta.source !== 'trigger' || hash !== delta.file?.hash,
  );
  const sources = ['pair' as const, ...controlsOf(delta.origin)].filter((source) => source !== delta.source);
  const pick = (value: string): void => {
    const trigger = triggers.find(({ hash }) => hash === value);
    const source = trigger ? 'trigger' : sources.find((known) => known === value);
    turnDials({ rival: source && { source, trigger: trigger && fileOf(trigger) } });
  };
  return (
    <Field label="Side by side" hint="A second steered answer, at the same layer and α.">
      {(attributes) => (
        <select
          className="input"
          value={(rival?.source === 'trigger' ? rival.file?.hash : rival?.source) ?? ''}
          onChange={({ target }) => pick(target.value)}
          {...attributes}
        >
          <option value="">Nothing</option>
          {triggers.map((trigger) => (
            <option key={trigger.place} value={trigger.hash}>
              {fileLabel(trigger)}
            </option>
          ))}
          {sources.map((source) => (
            <option key={source} value={source}>
              {SOURCE_LABELS[source].label}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

export function SteerRail(): ReactNode {
  const positions = useSettings((settings) => settings.positions);
  const isServed = useDocument(({ model }) => model?.server !== undefined);
  const method = useSettings(steeringMethod);
  const thinks = useThinkingMode() === 'on';
  const gated = useSettings(steersIfUnsure);
  const depth = useDocument(({ model }) => model?.layers);
  return (
    <aside className="rail" aria-label="Settings">
      <ThinkingSwitch />
      <h2 className="eyebrow">What to steer with</h2>
      <SourceSettings />
      <RivalChoice />
      {depth && (
        <LayersField
          label="Steer together"
          hint="Several layers at once, each with its own direction: 10-14, or 10, 12, or all."
          depth={depth}
          onChange={turnDials}
        />
      )}
      <Segmented
        label="Positions"
        hint={`Steer every token, or only from the prompt’s last token on${thinks ? ', or from there to the end of the thinking' : ''}.`}
        paper="not stated"
        value={positions === 'after-halt' ? 'response' : positions}
        options={[
          { value: 'all', label: 'All' },
          { value: 'response', label: 'Response', disabled: isServed },
          ...(thinks ? [{ value: 'thinking', label: 'Thinking', disabled: isServed } as const] : []),
        ]}
        onChange={(value) => turnDials({ positions: value })}
      />
      <Segmented
        label="When to steer"
        hint={
          gated
            ? 'UTD + steer: a plain draft comes first, and Δ is added only if it crosses τ.'
            : 'Every question gets Δ.'
        }
        paper="always"
        value={method}
        options={[
          { value: 'steer', label: 'Always' },
          { value: 'utd-steer', label: 'If unsure' },
        ]}
        onChange={(value) => turnDials({ method: value })}
      />
      {gated && <CarryOnChoice />}
      {gated && <GateSettings />}
      <BeliefSwitch />
      <div className="rail-more">
        <GenerationSettings />
        <PromptEditor first="reflect" />
      </div>
    </aside>
  );
}
