import type { ReactNode } from 'react';
import { useModel } from '../../state/model.ts';
import { REVIEW_FILE, reviewOf, useReviews } from '../../state/train/review.ts';
import { useTraces } from '../../state/train/traces.ts';
import { changeTuning, choosePreset, useTuning } from '../../state/train/tuning.ts';
import {
  resolveSftSettings,
  SFT_PRESETS,
  sftCommandLine,
  type SftPreset,
  type SftSettings,
  stepCount,
} from '../../training/settings.ts';
import { Disclosure } from '../controls/elements.tsx';
import { NumberField, type NumberRange, Segmented } from '../controls/fields.tsx';
import { Command, Step } from './Step.tsx';

type Numeric = {
  [Name in keyof SftSettings]: SftSettings[Name] extends number ? Name : never;
}[keyof SftSettings];

const whole = (min: number, max: number): NumberRange => ({ min, max, whole: true });

function TuningSettings(): ReactNode {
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

export const OUT_FOLDER = 'tuned';

export function CommandCard(): ReactNode {
  const { preset, given } = useTuning();
  const { file, summary } = useTraces();
  const model = useModel(({ info, choice }) => info?.name ?? choice.id);
  const { verdicts } = reviewOf(file?.name ?? '', useReviews());
  const rejected = Object.values(verdicts).filter((verdict) => verdict === 'reject').length;
  const settings = resolveSftSettings(given, preset);
  const steps = summary ? stepCount(settings, summary.train) : 0;
  const review = rejected > 0 ? REVIEW_FILE : undefined;
  const line = sftCommandLine({
    data: file?.name ?? 'traces.jsonl',
    out: OUT_FOLDER,
    model,
    review,
    preset,
    settings,
  });
  return (
    <Step step={3} title="Fine-tune">
      <TuningSettings />
      <Command line={line} />
      <p className="hint number">
        Run it in the folder that holds the traces{review && ` and the saved ${review}`}. It sets up Python
        itself, and resumes if it is stopped.{' '}
        {steps > 0 && `It takes up to ${steps.toLocaleString('en')} steps.`}
      </p>
      {steps > 0 && settings.warmup >= steps && (
        <p className="hint caution">
          The warm-up lasts {settings.warmup} steps, so the learning rate never reaches its peak. Use the
          small preset, or more traces.
        </p>
      )}
    </Step>
  );
}
