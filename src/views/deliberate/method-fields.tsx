/** The settings that only some signals and methods read. */
import { type ReactNode, useState } from 'react';
import {
  MAX_PREFILL_LENGTH,
  MAX_SAMPLES,
  MAX_WAITS,
  METHOD_DEFAULTS,
  withMethodDefaults,
} from '../../core/settings.ts';
import { choose } from '../../state/document/store.ts';
import { useSettings } from '../../state/settings.ts';
import { Field, NumberField, Slider } from '../controls/fields.tsx';
import { DropZone } from '../controls/files.tsx';

export function SampleSettings(): ReactNode {
  const { samples, sampleTemperature } = withMethodDefaults(useSettings());
  return (
    <div className="field-pair">
      <NumberField
        label="Samples"
        whole
        min={1}
        max={MAX_SAMPLES}
        value={samples}
        onChange={(value) => choose({ samples: value })}
      />
      <NumberField
        label="Sampled at"
        hint="A temperature."
        min={0}
        max={2}
        value={sampleTemperature}
        onChange={(value) => choose({ sampleTemperature: value })}
      />
    </div>
  );
}

export function SelfCheckField(): ReactNode {
  const selfCheck = useSettings((settings) => withMethodDefaults(settings).selfCheck);
  const [typed, setTyped] = useState<string>();
  return (
    <Field label="The model is asked" hint="Its “Yes” is weighed against its “No”.">
      {(attributes) => (
        <textarea
          className="input"
          rows={3}
          maxLength={MAX_PREFILL_LENGTH}
          placeholder={METHOD_DEFAULTS.selfCheck}
          value={typed ?? selfCheck}
          onBlur={() => setTyped(undefined)}
          onChange={({ target: { value } }) => {
            setTyped(value);
            choose({ selfCheck: value.trim() || undefined });
          }}
          {...attributes}
        />
      )}
    </Field>
  );
}

export function ProbeField(): ReactNode {
  const probe = useSettings((settings) => settings.probe);
  return (
    <DropZone expected="probe">
      {probe
        ? `${probe.name}. Drop another probe to change it.`
        : 'Drop a probe here. Evaluate fits one to a log, under “Thresholds”.'}
    </DropZone>
  );
}

export function BudgetSettings(): ReactNode {
  const { thinkMax, waits, maxTokens } = withMethodDefaults(useSettings());
  return (
    <>
      <Slider
        label="Limit on the thinking"
        hint="In tokens. The thinking is closed there."
        min={0}
        max={maxTokens}
        value={thinkMax}
        onChange={(value) => choose({ thinkMax: value })}
      />
      <NumberField
        label="Forced “Wait”s"
        hint="So many attempts to close the thinking are replaced by “Wait”."
        whole
        min={0}
        max={MAX_WAITS}
        value={waits}
        onChange={(value) => choose({ waits: value })}
      />
    </>
  );
}

export function ExitSettings(): ReactNode {
  const confidence = useSettings((settings) => withMethodDefaults(settings).confidence);
  return (
    <Slider
      label="Confidence"
      hint="The thinking is closed at the first checkpoint where the leading answer has more than this."
      min={0}
      max={1}
      step={0.01}
      value={confidence}
      onChange={(value) => choose({ confidence: value })}
    />
  );
}
