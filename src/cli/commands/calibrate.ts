import type { Command } from 'commander';
import type { Settings } from '../../core/settings.ts';
import { calibrate, type CalibratedTau, calibrationPeaks, describeTau } from '../../utd/calibration.ts';
import { BUILT_IN_NAME } from '../../tasks/benchmarks.ts';
import { DEFAULT_RATE } from '../../utd/threshold.ts';
import { addDatasetOptions, DATASET_HELP, type DatasetFlags, openDataset } from '../dataset.ts';
import { addModelOptions } from '../engine.ts';
import { type LabFlags, openLab } from '../lab.ts';
import { parseShare } from '../number-flags.ts';
import { progressPrinter } from '../progress.ts';
import { addSettingsOptions, DRAFT_SETTINGS } from '../settings-flags.ts';

type Flags = LabFlags & DatasetFlags & { rate: number; json?: boolean };

function print(result: CalibratedTau, settings: Settings, json?: boolean): void {
  const { tau, fired, total, calibration } = result;
  const { model, key, rate, failed } = calibration;
  const { signal, window } = settings;
  const peaks = calibrationPeaks(calibration, settings);
  if (failed > 0)
    console.error(`${failed} of the questions did not fit the model's context, and were left out.`);
  console.log(
    json
      ? JSON.stringify({
          tau,
          rate,
          fired,
          total,
          failed,
          signal,
          window,
          model,
          weights: key.weights,
          peaks,
        })
      : `τ = ${tau} ${describeTau(result)} (${signal}, w = ${window}; ${model}, ${key.weights})`,
  );
  console.error('Saved: this is now the default for this model, precision and prompt.');
}

export function register(program: Command): void {
  const command = program
    .command('calibrate')
    .argument('[file]', DATASET_HELP, BUILT_IN_NAME)
    .option('--rate <share>', 'share of the questions to fire on', parseShare, DEFAULT_RATE)
    .option('--json', 'print JSON');
  addDatasetOptions(command);
  addModelOptions(command);
  addSettingsOptions(command, { only: DRAFT_SETTINGS });
  command.action(async (file: string, flags: Flags) => {
    const dataset = await openDataset(file, flags);
    const lab = await openLab(flags);
    const options = { dataset, rate: flags.rate, onProgress: progressPrinter() };
    print(await calibrate(lab, lab.settings, options).finally(lab.dispose), lab.settings, flags.json);
  });
}
