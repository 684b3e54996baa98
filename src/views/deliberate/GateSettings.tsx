import { memo, type ReactNode } from 'react';
import { useRuns } from '../../state/runs.ts';
import { changeSettings, useSettings } from '../../state/settings.ts';
import { SIGNAL_NAMES, signalOf } from '../../utd/signals.ts';
import { PAPER_PRESET } from '../../utd/threshold.ts';
import { Segmented } from '../controls/Segmented.tsx';
import { Slider } from '../controls/Slider.tsx';
import { TauControl } from './TauControl.tsx';

/** What decides whether, and how, the model thinks twice. */
export const GateSettings = memo(function GateSettings(): ReactNode {
  const signal = useSettings((settings) => settings.signal);
  const window = useSettings((settings) => settings.window);
  const halt = useSettings((settings) => settings.halt);
  const protocol = useSettings((settings) => settings.protocol);
  const kept = useRuns((runs) => runs.origin?.signals) ?? SIGNAL_NAMES;
  return (
    <>
      <TauControl />
      <Slider
        label="Window w"
        hint="How many of the latest tokens are averaged."
        paper={String(PAPER_PRESET.window)}
        value={window}
        min={1}
        max={40}
        typedMax={1000}
        onChange={(value) => changeSettings({ window: value })}
      />
      <Segmented
        label="Signal"
        hint={`${signalOf({ signal }).description}${kept.length < SIGNAL_NAMES.length ? ' The link kept only this signal; run it for the others.' : ''}`}
        paper="surprisal"
        value={signal}
        options={SIGNAL_NAMES.map((value) => ({
          value,
          label: signalOf({ signal: value }).label,
          disabled: !kept.includes(value),
        }))}
        onChange={(value) => changeSettings({ signal: value })}
      />
      <Segmented
        label="Halt"
        hint={
          halt === 'now'
            ? 'The draft stops at the token that fires.'
            : 'The draft finishes first, so one critique serves every τ.'
        }
        paper="at once"
        value={halt}
        options={[
          { value: 'now', label: 'At once' },
          { value: 'end', label: 'At the end' },
        ]}
        onChange={(value) => changeSettings({ halt: value })}
      />
      <Segmented
        label="Protocol"
        hint={
          protocol === 'prompted'
            ? 'Chat turns ask for the critique and the answer, so any model will do.'
            : 'Markers open each phase, for a model that was tuned on traces.'
        }
        paper="trained"
        value={protocol}
        options={[
          { value: 'prompted', label: 'Prompted' },
          { value: 'trained', label: 'Trained' },
        ]}
        onChange={(value) => changeSettings({ protocol: value })}
      />
    </>
  );
});
