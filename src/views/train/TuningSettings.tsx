import type { ReactNode } from 'react';
import {
  resolveSftSettings,
  SFT_PRESETS,
  type SftPreset,
  type SftSettings,
} from '../../training/settings.ts';
import { changeTuning, choosePreset, useTuning } from '../../state/train/tuning.ts';
import { Disclosure } from '../controls/Disclosure.tsx';
import { NumberField } from '../controls/NumberField.tsx';
import type { NumberRange } from '../controls/number-entry.ts';
import { Segmented } from '../controls/Segmented.tsx';

type Numeric = {
  [Name in keyof SftSettings]: SftSettings[Name] extends number ? Name : never;
}[keyof SftSettings];

const whole = (min: number, max: number): NumberRange => ({ min, max, whole: true });

export function TuningSettings(): ReactNode {
  const { preset, given } = useTuning();
  const settings = resolveSftSettings(given, preset);
  const field = (name: Numeric, label: string, range: NumberRange, hint?: string): ReactNode => (
    <NumberField
      {...{ label, hint }}
      {...range}
      value={settings[name]}
      onChange={(value) => changeTuning({ [name]: value })}
    />
  );
  return (
    <div className="rail">
      <Segmented
        label="Preset"
        hint={SFT_PRESETS[preset].description}
        value={preset}
        options={(Object.keys(SFT_PRESETS) as SftPreset[]).map((value) => ({
          value,
          label: SFT_PRESETS[value].label,
        }))}
        onChange={choosePreset}
      />
      <Segmented
        label="Learn from"
        hint={
          settings.target === 'trace'
            ? 'Draft, critique and answer, with their markers.'
            : 'The paper’s ablation: no draft and no critique.'
        }
        value={settings.target}
        options={[
          { value: 'trace', label: 'Whole traces' },
          { value: 'answer', label: 'Answers only' },
        ]}
        onChange={(target) => changeTuning({ target })}
      />
      <Segmented
        label="Weights to train"
        hint={settings.full ? 'The result is a whole model.' : 'The result is a small adapter.'}
        value={settings.full ? 'full' : 'lora'}
        options={[
          { value: 'lora', label: 'LoRA' },
          { value: 'full', label: 'All' },
        ]}
        onChange={(value) => changeTuning({ full: value === 'full' })}
      />
      <div className="rail-more tuning-numbers">
        {field('epochs', 'Epochs', whole(1, 10_000))}
        {field('batch', 'Batch', whole(1, 65_536))}
        {field('learningRate', 'Learning rate', { min: 1e-9, max: 1 })}
        {field('warmup', 'Warm-up steps', whole(0, 1e6))}
        {!settings.full && field('rank', 'LoRA rank', whole(1, 1024))}
        {!settings.full && field('loraAlpha', 'LoRA alpha', { min: 0.01, max: 4096 })}
      </div>
      <div className="rail-more">
        <Disclosure title="More settings">
          <div className="rail">
            {settings.target === 'trace' &&
              field(
                'cutDrafts',
                'Share of drafts cut',
                { min: 0, max: 1 },
                'Halts drafts at a random token, as UTD will. The paper cuts none.',
              )}
            {field(
              'maxLength',
              'Longest trace',
              whole(1, 1e6),
              'In tokens. Longer ones are counted and skipped.',
            )}
            {field('weightDecay', 'Weight decay', { min: 0, max: 1 })}
            {field('seed', 'Training seed', whole(0, 2 ** 31 - 1))}
          </div>
        </Disclosure>
      </div>
    </div>
  );
}
