import { memo, type ReactNode } from 'react';
import { type Signal, SIGNALS } from '../../core/settings.ts';
import { useRuns } from '../../state/runs.ts';
import { changeSettings, useSettings } from '../../state/settings.ts';
import { PAPER_PRESET } from '../../utd/window.ts';
import { Segmented } from '../controls/Segmented.tsx';
import { Slider } from '../controls/Slider.tsx';
import { SCALES } from '../runs/heat.ts';
import { TauControl } from './TauControl.tsx';

const SIGNAL_HINTS: Record<Signal, string> = {
  surprisal: 'How unlikely the model found the token that it wrote: −ln p.',
  entropy: 'How widely the model spread its bets over all tokens.',
  margin: 'How close the runner-up came to the likeliest token.',
};

/** What decides whether, and how, the model thinks twice. */
export const GateSettings = memo(function GateSettings(): ReactNode {
  const signal = useSettings((settings) => settings.signal);
  const window = useSettings((settings) => settings.window);
  const halt = useSettings((settings) => settings.halt);
  const protocol = useSettings((settings) => settings.protocol);
  const kept = useRuns((runs) => runs.origin?.signals) ?? SIGNALS;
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
        hint={`${SIGNAL_HINTS[signal]}${kept.length < SIGNALS.length ? ' The link kept only this signal; run it for the others.' : ''}`}
        paper="surprisal"
        value={signal}
        options={SIGNALS.map((value) => ({
          value,
          label: SCALES[value].label,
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
