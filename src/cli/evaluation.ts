/** What `eval` and `sweep` share: their flags, and the way from a file of questions to a report. */
import path from 'node:path';
import type { Command } from 'commander';
import { UserError } from '../core/errors.ts';
import { type Source, SOURCES } from '../core/settings.ts';
import { evaluate } from '../eval/evaluate.ts';
import { EVAL_LOG } from '../eval/format.ts';
import type { Design } from '../eval/plans.ts';
import { diskStore } from '../io/disk-store.ts';
import { METHOD_NAMES, methodOf } from '../methods/table.ts';
import { firstError } from '../report/metrics.ts';
import { buildReport } from '../report/report.ts';
import type { TableId } from '../report/table.ts';
import { addRunCodeOption } from './code-runner.ts';
import { addConcurrencyOption } from './concurrency.ts';
import { addDatasetOptions, DATASET_HELP, type DatasetFlags, openDataset } from './dataset.ts';
import { addModelOptions } from './engine.ts';
import { interruptible } from './interrupt.ts';
import { addJudgeOptions } from './judge.ts';
import { type LabFlags, openLab, type OpenLab, settleTau } from './lab.ts';
import { listOf, oneOf } from './list-flags.ts';
import { openLogs, openReusedLogs } from './log-sources.ts';
import { printNote } from './print.ts';
import { progressPrinter } from './progress.ts';
import { addOutputOptions, type OutputFlags, printReport } from './report-output.ts';
import { flagsToResume } from './resume.ts';
import { addSettingsOptions } from './settings-flags.ts';
import { addToxicityOption } from './toxicity.ts';

export interface EvaluationFlags extends Omit<LabFlags, 'method' | 'source'>, DatasetFlags, OutputFlags {
  out: string;
  method?: string[];
  source?: Source[];
  label?: string;
  reuse?: string[];
  concurrency: number;
}

/** Flags that the command has already defined are kept. */
export function addEvaluationOptions(
  command: Command,
  methodHelp: string,
  tables: readonly TableId[],
): Command {
  command
    .argument('<file>', DATASET_HELP)
    .requiredOption('--out <log>', 'the log to write, or to resume')
    .option('--method <names>', methodHelp, listOf(oneOf(METHOD_NAMES)))
    .option(
      '--source <names>',
      `each source of Δ to steer with: ${SOURCES.join(', ')}`,
      listOf(oneOf(SOURCES)),
    )
    .option('--label <text>', 'names this log in reports, such as "in-domain"')
    .option(
      '--reuse <log>',
      'copy equal runs from this log, or folder of logs; may be repeated',
      (place, places: string[] = []) => [...places, place],
    );
  for (const add of [
    addConcurrencyOption,
    addDatasetOptions,
    addModelOptions,
    addRunCodeOption,
    addToxicityOption,
    addSettingsOptions,
    addJudgeOptions,
  ])
    add(command);
  return addOutputOptions(command, tables);
}

export async function runEvaluation(
  file: string,
  flags: EvaluationFlags,
  designFor: (lab: OpenLab) => Design,
): Promise<void> {
  const { out, shard, label, concurrency } = flags;
  const { name, sample } = await openDataset(file, flags);
  const dataset = { name, questions: sample };
  const reuse = await openReusedLogs(flags.reuse ?? [], out);
  const resumed = await flagsToResume(out, EVAL_LOG, flags);
  const lab = await openLab(
    { ...flags, ...resumed, method: undefined, source: flags.source?.[0] },
    dataset.questions,
  );
  try {
    const design = designFor(lab);
    if (design.arms.some(({ method }) => methodOf(design.settings, method).gated)) {
      design.settings = { ...design.settings, tau: await settleTau(lab, design.settings) };
    }
    const evaluation = { ...design, dataset, shard, label, classifier: lab.toxicity && flags.classifier };
    const options = { concurrency, reuse, onProgress: progressPrinter(), onNote: printNote };
    const { study, stopped } = await interruptible((signal) =>
      evaluate(lab, diskStore(path.dirname(out)), path.basename(out), evaluation, { ...options, signal }),
    );
    if (stopped) return printNote(`Stopped. ${out} holds every finished run; the same command resumes it.`);

    const report = buildReport([study]);
    const summary = report.studies[0]!;
    const { counts } = summary;
    const failure = firstError(summary);
    if (counts.done === 0) throw new UserError('bad-input', `Every run failed. ${failure}`);
    if (failure)
      printNote(`${counts.failed} runs failed, and --format runs lists why. The first: ${failure}`);
    await printReport(report, [await openLogs([out])], flags);
  } finally {
    await lab.dispose();
  }
}
