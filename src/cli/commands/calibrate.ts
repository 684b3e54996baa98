import type { Command } from 'commander';
import type { Settings } from '../../core/settings.ts';
import { type HostOptions, withNodeHost } from '../../lab/node-host.ts';
import { type DatasetOptions, openDataset } from '../../lab/node-questions.ts';
import { type GivenSettings, prepareLab } from '../../lab/node-settings.ts';
import { BUILT_IN_NAME } from '../../tasks/benchmarks.ts';
import { calibrate, type CalibratedTau, calibrationPeaks, describeTau } from '../../utd/calibration.ts';
import { DEFAULT_RATE } from '../../utd/threshold.ts';
import { parseShare } from '../flags.ts';
import { addModelOptions } from '../model-flags.ts';
import { addDatasetOptions, DATASET_HELP } from '../question-flags.ts';
import { addPluginOption, addSettingsOptions, DRAFT_SETTINGS } from '../settings-flags.ts';
import { printing } from '../terminal.ts';

type Flags = HostOptions & GivenSettings & DatasetOptions & { rate: number; json?: boolean };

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
  addPluginOption(command);
  command.action(async (file: string, flags: Flags) => {
    const dataset = await openDataset(file, flags, printing());
    await withNodeHost(flags, async (host) => {
      const lab = await prepareLab(host, flags, [], printing());
      const result = await calibrate(lab, lab.settings, { dataset, rate: flags.rate, ...printing() });
      print(result, lab.settings, flags.json);
    });
  });
}
