/** What `eval` and `sweep` share: their flags, and how the job is stopped and its report printed. */
import type { Command } from 'commander';
import { isAbort } from '../core/errors.ts';
import { SOURCES } from '../core/settings.ts';
import type { HostOptions } from '../lab/node-host.ts';
import { optionsFor } from '../library/options.ts';
import type { DeferredLab } from '../library/lab.ts';
import type { EvaluateOptions, Report, SweepOptions } from '../library/types.ts';
import { METHOD_NAMES } from '../methods/table.ts';
import type { TableId } from '../report/table.ts';
import { MEASURED_SIGNALS } from '../utd/signals.ts';
import { listOf, oneOf, repeated } from './flags.ts';
import { labFor } from './lab.ts';
import { addConcurrencyOption } from './long-job.ts';
import { addJudgeOptions, addModelOptions, addRunCodeOption, addToxicityOption } from './model-flags.ts';
import { addDatasetOptions, DATASET_HELP } from './question-flags.ts';
import { addOutputOptions, type OutputFlags, printReport } from './report-output.ts';
import {
  addPluginOption,
  addProbeLayerOption,
  addSettingsOptions,
  hasPlugins,
  parseSignals,
} from './settings-flags.ts';
import { printNote } from './terminal.ts';

export type EvaluationFlags = HostOptions & EvaluateOptions & SweepOptions & OutputFlags;

/** Flags that the command has already defined are kept. */
export function addEvaluationOptions(
  command: Command,
  methodHelp: string,
  tables: readonly TableId[],
): Command {
  command
    .argument('<file>', DATASET_HELP)
    .requiredOption('--out <log>', 'the log to write, or to resume')
    .option('--method <names>', methodHelp, listOf(hasPlugins ? String : oneOf(METHOD_NAMES)))
    .option(
      '--source <names>',
      `each source of Δ to steer with: ${SOURCES.join(', ')}`,
      listOf(oneOf(SOURCES)),
    )
    .option(
      '--signals <names>',
      `also measure these on the first answers: ${MEASURED_SIGNALS.join(', ')}, or all`,
      parseSignals,
    )
    .option('--label <text>', 'names this log in reports, such as "in-domain"')
    .option('--reuse <log>', 'copy equal runs from this log, or folder of logs; may be repeated', repeated);
  for (const add of [
    addProbeLayerOption,
    addConcurrencyOption,
    addDatasetOptions,
    addModelOptions,
    addRunCodeOption,
    addToxicityOption,
    addSettingsOptions,
    addJudgeOptions,
    addPluginOption,
  ])
    add(command);
  return addOutputOptions(command, tables);
}

/** Runs a job that writes to `log`, and prints its report. */
export async function runLogged(
  log: string,
  flags: HostOptions & OutputFlags,
  job: (lab: DeferredLab) => Promise<Report>,
): Promise<void> {
  const lab = labFor(flags);
  try {
    await printReport(await job(lab), flags);
  } catch (error) {
    if (!isAbort(error)) throw error;
    printNote(`Stopped. ${log} holds every finished run; the same command resumes it.`);
  } finally {
    await lab.close();
  }
}

export function runEvaluation(
  call: 'evaluate' | 'sweep',
  file: string,
  flags: EvaluationFlags,
): Promise<void> {
  return runLogged(flags.out, flags, (lab) => lab[call](file, optionsFor(call, flags)));
}
