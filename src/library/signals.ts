/** Measures signals onto a log, which keeps its runs as they are. */
import path from 'node:path';
import { UserError } from '../core/errors.ts';
import { isSameModel, modelLabel } from '../core/model-info.ts';
import { extendLog } from '../eval/evaluate.ts';
import { readStudies } from '../eval/read.ts';
import { diskStore, fileSource, regularFileSource } from '../io/disk-store.ts';
import { withOutputFile, type Write } from '../io/output-file.ts';
import { openLogs } from '../lab/node-logs.ts';
import { openLab } from '../lab/open.ts';
import { questionsInFlight } from '../lab/server-options.ts';
import { buildReport } from '../report/report.ts';
import { isGzip } from '../tasks/rows/bytes.ts';
import { readProbe } from '../utd/probe.ts';
import { MEASURED_SIGNALS, signalOf, readsProbe } from '../utd/signals.ts';
import type { CallContext } from './lab.ts';
import { type Given, listOrNone, pathIn } from './options.ts';
import { reportOf } from './report.ts';
import type { Report, SignalsOptions } from './types.ts';

export async function measureSignals(
  context: CallContext,
  log: string,
  options: Given<SignalsOptions>,
): Promise<Report> {
  const { monitor } = context;
  const { samples, sampleTemperature, selfCheck, probeLayer, concurrency } = options;
  const file = pathIn(log, 'The log');
  const source = { ...(await regularFileSource(file)), name: file };
  if (await isGzip(source))
    throw new UserError(
      'bad-input',
      `${file} is gzipped, and signals are added to the log itself. Unpack it first.`,
    );
  const [opened, ...others] = await readStudies([source], monitor.onNote);
  if (others.length > 0 || opened!.sources.length > 1)
    throw new UserError('bad-input', `${file} holds several logs. Make one of them with report --merge.`);
  const { study } = opened!;
  if (study.header.withoutText)
    throw new UserError(
      'bad-input',
      `${file} was saved without its texts, so nothing can be measured on them.`,
    );
  if (study.firsts.size === 0)
    throw new UserError(
      'bad-input',
      `${file} has no first answer to measure. They come with vanilla, wait, always and every method with a gate.`,
    );
  const signals = listOrNone(options.signals) ?? MEASURED_SIGNALS;
  const fits = options.probe === undefined && signals.some((signal) => readsProbe(signalOf({ signal })));
  const saved = options.saveProbe === undefined ? undefined : pathIn(options.saveProbe, 'The probe’s file');
  if (saved && !fits)
    throw new UserError(
      'bad-input',
      '--save-probe saves a probe that is fitted here. Name the signal probe, and no --probe.',
    );
  const probe = options.probe === undefined ? undefined : await readProbe(await fileSource(options.probe));

  const { model } = study.header;
  const host = context.host(model.backend, model);
  if (model.server && host.options.server === undefined)
    throw new UserError('bad-input', `${file} was made on a vLLM server. Name one with --server.`);
  const lab = await openLab(
    host,
    { trigger: null, probe, questions: [...study.questions.values()] },
    monitor,
  );
  const { info } = lab.engine;
  if (!isSameModel(model, info))
    throw new UserError(
      'bad-input',
      `${file} is by ${modelLabel(model)} at ${model.weights}, and the model is ${modelLabel(info)} at ${info.weights}${info.name === model.name ? `, revision ${info.revision.slice(0, 8)}` : ''}. Name the log’s with --model, --revision, --weights and --adapter.`,
    );

  async function measure(write?: Write): Promise<typeof study> {
    return context.whileLogging(async (signal) => {
      const result = await extendLog(lab, diskStore(path.dirname(file)), path.basename(file), study, [], {
        ...monitor,
        concurrency: concurrency ?? questionsInFlight(host.options),
        signal,
        measure: { signals, samples, sampleTemperature, selfCheck, probeLayer },
      });
      if (result.stopped) signal.throwIfAborted();
      if (write && !result.probe)
        throw new UserError(
          'bad-input',
          `No probe was fitted, so ${saved} is not written. The log keeps what was measured.`,
        );
      await write?.([new TextEncoder().encode(`${JSON.stringify(result.probe)}\n`)]);
      return result.study;
    });
  }
  const measured = await (saved
    ? withOutputFile(
        saved,
        { what: 'a probe', flag: '--save-probe', check: async (place) => readProbe(await fileSource(place)) },
        measure,
      )
    : measure());
  if (saved) monitor.onNote?.(`Wrote ${saved}. Gate with it by --signal probe --probe ${saved}.`);
  return reportOf(
    buildReport([measured]),
    [{ study: measured, sources: await openLogs([file]) }],
    options.table,
    monitor,
  );
}
