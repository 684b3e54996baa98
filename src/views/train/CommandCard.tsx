import type { ReactNode } from 'react';
import { resolveSftSettings, sftCommandLine, stepCount } from '../../training/settings.ts';
import { useModel } from '../../state/model.ts';
import { REVIEW_FILE, reviewOf, useReviews } from '../../state/train/review.ts';
import { useTraces } from '../../state/train/traces.ts';
import { useTuning } from '../../state/train/tuning.ts';
import { Command } from './Command.tsx';
import { Step } from './Step.tsx';
import { TuningSettings } from './TuningSettings.tsx';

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
