import type { Command } from 'commander';
import type { HostOptions } from '../../lab/node-host.ts';
import { optionsFor } from '../../library/options.ts';
import type { SignalsOptions } from '../../library/types.ts';
import { METHOD_TABLES } from '../../report/table.ts';
import { MEASURED_SIGNALS } from '../../utd/signals.ts';
import { runLogged } from '../evaluation.ts';
import { addConcurrencyOption } from '../long-job.ts';
import { addJudgeOptions, addModelOptions } from '../model-flags.ts';
import { addOutputOptions, type OutputFlags } from '../report-output.ts';
import {
  addPluginOption,
  addProbeLayerOption,
  addSettingsOptions,
  parseSignals,
  SIGNAL_SETTINGS,
} from '../settings-flags.ts';

type Flags = HostOptions & Omit<SignalsOptions, 'signal'> & OutputFlags & { signal?: string[] };

export function register(program: Command): void {
  const command = program
    .command('signals')
    .argument(
      '<log>',
      'it keeps its runs, and gains the signals. The model is the log’s own, unless it is named',
    )
    .option('--signal <names>', `some of ${MEASURED_SIGNALS.join(', ')} (default: all)`, parseSignals)
    .option('--save-probe <file>', 'write the fitted probe, to gate other questions with');
  addSettingsOptions(addProbeLayerOption(addConcurrencyOption(command)), { only: SIGNAL_SETTINGS });
  addOutputOptions(addPluginOption(addJudgeOptions(addModelOptions(command))), METHOD_TABLES);
  command.action((log: string, { signal: signals, ...flags }: Flags) => {
    const weights = command.getOptionValueSource('weights') === 'default' ? undefined : flags.weights;
    const options = optionsFor('measure', { ...flags, signals });
    return runLogged(log, { ...flags, weights }, (lab) => lab.measure(log, options));
  });
}
