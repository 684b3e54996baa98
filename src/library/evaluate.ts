/** From questions to a log and its report, for a list of methods or for a grid. */
import path from 'node:path';
import { z } from 'zod';
import { UserError } from '../core/errors.ts';
import { validate } from '../core/validate.ts';
import { definedIn } from '../core/values.ts';
import { evaluate as evaluateDesign } from '../eval/evaluate.ts';
import { EVAL_LOG, questionsFingerprint } from '../eval/format.ts';
import {
  DEFAULT_WINDOWS,
  type Design,
  methodsDesign,
  steeringDesign,
  thinkingDesign,
  thresholdsDesign,
} from '../eval/plans.ts';
import { diskStore } from '../io/disk-store.ts';
import { expandHome } from '../io/node-paths.ts';
import { begunHeader, openLogs, openReusedLogs, optionsToResume } from '../lab/node-logs.ts';
import { openDataset, type OpenDataset } from '../lab/node-questions.ts';
import { checkKnown, type PreparedLab, prepareLab, settleTau, withSampling } from '../lab/node-settings.ts';
import { questionsInFlight } from '../lab/server-options.ts';
import { type MethodInfo, methodOf } from '../methods/table.ts';
import { DEFAULT_CLASSIFIER } from '../models/bert-checkpoint.ts';
import { firstError } from '../report/metrics.ts';
import { buildReport } from '../report/report.ts';
import { defaultGrid } from '../steering/grid.ts';
import { signalOf } from '../utd/signals.ts';
import type { CallContext } from './lab.ts';
import { type Given, listOrNone, pathIn } from './options.ts';
import { reportOf } from './report.ts';
import type { EvaluateOptions, Questions, Report, SweepOptions } from './types.ts';

const questionsSchema = z.union(
  [z.string().min(1), z.array(z.union([z.string(), z.looseObject({})]))],
  'expected a path, a name, or an array of rows',
);

/** A log that read a file before its published layout was known goes on reading it by its columns. */
async function questionsFor(
  log: string,
  ...[place, options, monitor]: Parameters<typeof openDataset>
): Promise<OpenDataset> {
  const dataset = await openDataset(place, options, monitor);
  const planned = dataset.layout && (await begunHeader(log, EVAL_LOG))?.dataset.fingerprint;
  if (!planned || planned === questionsFingerprint(dataset.sample)) return dataset;
  const columns = { question: dataset.preview.chosen?.question };
  const byColumns = await openDataset(place, { ...options, columns }).catch(() => undefined);
  return byColumns && planned === questionsFingerprint(byColumns.sample) ? byColumns : dataset;
}

async function runDesign(
  context: CallContext,
  questions: Questions,
  options: Given<EvaluateOptions>,
  designFor: (lab: PreparedLab) => Design,
  defaults: Pick<EvaluateOptions, 'temperature'> = {},
): Promise<Report> {
  const { monitor } = context;
  const { shard, label } = options;
  for (const method of listOrNone(options.method) ?? []) checkKnown(context, { method });
  const out = pathIn(options.out, 'The option "out", which names the log,');
  validate(questionsSchema, questions, 'The dataset');
  const place = typeof questions === 'string' ? expandHome(questions) : questions;
  const { name, sample } = await questionsFor(out, place, options, monitor);
  const reuse = await openReusedLogs(listOrNone(options.reuse)?.map(expandHome) ?? [], out);
  const { begunOn, ...resumed } = await optionsToResume(out, EVAL_LOG, options, monitor);
  const host = context.host(begunOn);
  const [methods = [], signals = []] = [listOrNone(options.method), listOrNone(options.signals)];
  // Whether anything is sampled decides whether a top-p counts.
  const method = methods.find((name) => methodOf({ method: name, plugins: context.plugins?.entries }).votes);
  const source = listOrNone(options.source)?.[0];
  const given = withSampling({ ...options, ...resumed, method, source }, methods, signals, context);
  if (options.temperature && !given.temperature)
    monitor.onNote?.(
      'A gated vote drafts greedily, so in this job --temperature is that of the samples alone.',
    );
  const lab = await prepareLab(host, { ...defaults, ...definedIn(given) }, sample, monitor);
  if (begunOn && lab.engine.info.backend !== begunOn)
    monitor.onNote?.(`${out} was begun on ${begunOn}, and goes on with ${lab.engine.info.backend}.`);

  const design = designFor(lab);
  if (design.arms.some(({ method }) => methodOf(design.settings, method).gated))
    design.settings = { ...design.settings, tau: await settleTau(lab, design.settings, monitor) };
  const classifier = lab.toxicity && (host.options.classifier ?? DEFAULT_CLASSIFIER);
  const evaluation = { ...design, dataset: { name, questions: sample }, shard, label, classifier };
  const study = await context.whileLogging(async (signal) => {
    const [store, file] = [diskStore(path.dirname(out)), path.basename(out)];
    const result = await evaluateDesign(lab, store, file, evaluation, {
      ...monitor,
      concurrency: options.concurrency ?? questionsInFlight(host.options),
      reuse,
      signal,
      measure: { signals, probeLayer: options.probeLayer },
    });
    if (result.stopped) signal.throwIfAborted();
    return result.study;
  });

  const analysis = buildReport([study]);
  const summary = analysis.studies[0]!;
  const { counts } = summary;
  const failure = firstError(summary);
  if (counts.done === 0) throw new UserError('bad-input', `Every run failed. ${failure}`);
  if (failure)
    monitor.onNote?.(`${counts.failed} runs failed, and --format runs lists why. The first: ${failure}`);
  return reportOf(analysis, [{ study, sources: await openLogs([out]) }], options.table, monitor);
}

export function evaluate(
  context: CallContext,
  questions: Questions,
  options: Given<EvaluateOptions>,
): Promise<Report> {
  const { samples, signal } = options;
  const [named = ['vanilla'], signals = []] = [listOrNone(options.method), listOrNone(options.signals)];
  const plugins = context.plugins?.entries;
  const isRead =
    named.some((method) => methodOf({ method, signal, plugins }).reads.includes('samples')) ||
    [signal ?? [], signals]
      .flat()
      .some((each) => signalOf({ signal: each, plugins }).reads?.includes('samples'));
  const method = samples === undefined || isRead ? named : [...named, 'vote'];
  if (method !== named)
    context.monitor.onNote?.('--samples adds vote to the methods, whose samples give pass@k and majority@k.');
  return runDesign(context, questions, { ...options, method }, ({ settings }) =>
    methodsDesign(settings, method, listOrNone(options.source)),
  );
}

export function sweep(
  context: CallContext,
  questions: Questions,
  { window, tau, layer, alpha, controlAlpha, thinkMax, confidence, budget, ...options }: Given<SweepOptions>,
): Promise<Report> {
  const { halt = options.positions === 'after-halt' ? 'now' : 'end' } = options;
  const [windows, taus, alphas, controlAlphas] = [window, tau, alpha, controlAlpha].map(listOrNone);
  const [methods, sources, depths] = [
    listOrNone(options.method),
    listOrNone(options.source),
    listOrNone(layer),
  ];
  const traitsOf = (method: string): MethodInfo => methodOf({ method, plugins: context.plugins?.entries });
  for (const method of methods ?? []) checkKnown(context, { method });
  const [thinkMaxes, confidences] = [thinkMax, confidence].map(listOrNone);
  if (thinkMaxes ?? confidences ?? methods?.some((method) => traitsOf(method).endsThinking)) {
    const isOther = (method: string): boolean => !traitsOf(method).endsThinking && !traitsOf(method).baseline;
    if (windows ?? taus ?? depths ?? alphas ?? sources ?? methods?.some(isOther))
      throw new UserError(
        'bad-input',
        'A sweep of --think-max and --confidence takes no other grid, and no other method.',
      );
    const grid = { thinkMaxes: thinkMaxes ?? [], confidences: confidences ?? [], budget };
    return runDesign(context, questions, options, ({ settings }) => thinkingDesign(settings, grid));
  }
  if (!(
    depths ??
    options.layers ??
    alphas ??
    controlAlphas ??
    sources ??
    methods?.some((method) => traitsOf(method).steers)
  )) {
    if (methods?.some((method) => !traitsOf(method).gated || method !== methods[0])) {
      throw new UserError(
        'bad-input',
        'A (w, τ) sweep runs utd, or one other method with a gate. To compare other methods, use eval.',
      );
    }
    const grid = { windows: windows ?? DEFAULT_WINDOWS, taus: taus ?? [], budget };
    const design = ({ settings }: PreparedLab): Design => thresholdsDesign(settings, grid, methods?.[0]);
    return runDesign(context, questions, { ...options, halt }, design, { temperature: 0 });
  }
  const hasDrafts = methods?.some((method) => traitsOf(method).drafts);
  if ([windows, taus].some((values) => values && (values.length > 1 || !hasDrafts))) {
    throw new UserError('bad-input', 'Sweep either --window and --tau, or --layer and --alpha, not both.');
  }
  if (depths && options.layers)
    throw new UserError(
      'bad-input',
      'Give either --layer, to try each alone, or --layers, to steer them together.',
    );
  const fixed = { ...options, halt, window: windows?.[0], tau: taus?.[0] };
  return runDesign(context, questions, fixed, ({ settings, engine: { info }, vector }) => {
    const defaults = defaultGrid(info, vector);
    const layers = depths?.map((depth) =>
      typeof depth === 'number' ? depth : Math.floor((info.layers * parseFloat(depth)) / 100),
    );
    return steeringDesign(settings, {
      layers: layers ?? (options.layers ? [settings.layer] : defaults.layers),
      alphas: alphas ?? defaults.alphas,
      controlAlphas,
      methods,
      sources,
      budget,
    });
  });
}
