/** Logs as runs, and as tables, figures and tidy files. None of it needs a model. */
import path from 'node:path';
import { sum } from 'd3-array';
import { UserError } from '../core/errors.ts';
import { sortedValues } from '../core/values.ts';
import { checkGate, loggedMethods } from '../eval/gates.ts';
import { mergedLog } from '../eval/merge.ts';
import { type OpenedStudy, readRun, readStudies } from '../eval/read.ts';
import { diskStore } from '../io/disk-store.ts';
import type { ByteSource } from '../io/source.ts';
import { openLogs } from '../lab/node-logs.ts';
import type { Monitor } from '../lab/open.ts';
import { exportReport } from '../report/export.ts';
import { reportFigures } from '../report/figures/figures.ts';
import { buildReport, type Report as Analysed } from '../report/report.ts';
import { TABLE_FORMATS, tableFile, toCsv } from '../report/table-files.ts';
import { runsCsv, TIDY_TABLES, type TidyLog, tidyTable } from '../report/tidy.ts';
import { checkedFormat, checkOptions, listOrNone, pathIn, splitOptions } from './options.ts';
import type { CallOptions, Figure, Log, OneOrMore, Report, ReportOptions, Table } from './types.ts';

async function readOpened(files: OneOrMore<string>, monitor: Monitor): Promise<OpenedStudy[]> {
  const paths = [files].flat().map((file) => pathIn(file, "A log's path"));
  if (paths.length === 0) throw new UserError('bad-input', 'Name at least one log.');
  let { signal, onProgress } = monitor;
  signal?.throwIfAborted();
  const sources = await openLogs(paths);
  const total = sum(sources, ({ size }) => size);
  let done = 0;
  const watched = sources.map((source): ByteSource => ({
    ...source,
    async read(offset, length) {
      signal?.throwIfAborted();
      const bytes = await source.read(offset, length);
      onProgress?.({
        label: 'Reading logs',
        unit: 'bytes',
        done: (done = Math.min(total, done + length)),
        total,
      });
      return bytes;
    },
  }));
  const opened = await readStudies(watched, monitor.onNote);
  // Runs are read from these sources later, when this call is over.
  signal = onProgress = undefined;
  return opened;
}

function logOf(opened: OpenedStudy): Log {
  const { files, header, questions, results } = opened.study;
  const { label, model, dataset, settings } = header;
  return {
    files,
    label,
    model,
    dataset: { name: dataset.name, questions: dataset.questions },
    settings,
    arms: [...results.keys()],
    async *runs() {
      for (const index of sortedValues([...questions.keys()])) {
        for (const [arm, byQuestion] of results) {
          const result = byQuestion.get(index);
          if (result) yield { ...(await readRun(opened, result)), arm };
        }
      }
    },
  };
}

export async function readLogs(files: OneOrMore<string>, options: CallOptions = {}): Promise<Log[]> {
  checkOptions('readLogs', options);
  return (await readOpened(files, options)).map(logOf);
}

function withTables(report: Analysed, wanted?: string[]): Analysed {
  if (!wanted) return report;
  const ids = new Set<string>(report.tables.map(({ id }) => id));
  const unknown = wanted.find((id) => !ids.has(id));
  if (unknown === undefined)
    return { ...report, tables: report.tables.filter(({ id }) => wanted.includes(id)) };
  throw new UserError('bad-input', `This report has no table "${unknown}". It has ${[...ids].join(', ')}.`);
}

async function writeFigures(figures: Figure[], folder: string, { signal, onNote }: Monitor): Promise<void> {
  const store = diskStore(folder);
  const encoder = new TextEncoder();
  for (const { id, svg, data } of figures) {
    signal?.throwIfAborted();
    await store.write(`${id}.svg`, encoder.encode(`${svg}\n`));
    await store.write(`${id}.csv`, encoder.encode(toCsv(data)));
    onNote?.(`Wrote ${path.join(folder, id)}.svg and .csv`);
  }
  if (figures.length === 0) onNote?.('There is no figure to draw: figures compare finished, graded runs.');
}

async function writeTidyTables(logs: TidyLog[], folder: string, { signal, onNote }: Monitor): Promise<void> {
  const store = diskStore(folder);
  for (const name of TIDY_TABLES) {
    for (const format of TABLE_FORMATS)
      await store.write(`${name}.${format}`, tableFile(tidyTable(name, logs, signal), format));
    onNote?.(`Wrote ${path.join(folder, name)}.csv and .parquet`);
  }
}

async function writeMerged(
  opened: OpenedStudy[],
  out: string,
  { withoutText, signal, onNote }: Monitor & { withoutText?: boolean },
): Promise<void> {
  if (opened.length > 1) {
    throw new UserError(
      'bad-input',
      `--merge takes the shards of one run, and these are of ${opened.length}: ${opened.map(({ study }) => study.files[0]).join(', ')}.`,
    );
  }
  async function* lines(): AsyncGenerator<Uint8Array> {
    for await (const line of mergedLog(opened[0]!, withoutText)) {
      signal?.throwIfAborted();
      yield line;
    }
  }
  const [store, name] = [diskStore(path.dirname(out)), path.basename(out)];
  const release = await store.lock(name);
  try {
    if (await store.open(name)) throw new UserError('bad-input', `${out} exists. Merge into a new file.`);
    await store.write(name, lines());
  } finally {
    await release();
  }
  onNote?.(`Wrote ${out}`);
}

/** `opened` are the report's studies with their files. `onNote` serves the calls that bring none. */
export function reportOf(
  whole: Analysed,
  opened: OpenedStudy[],
  tables: OneOrMore<string> | undefined,
  { onNote }: Monitor,
): Report {
  const shown = withTables(whole, listOrNone(tables));
  const drawn = (bare?: boolean): Figure[] =>
    reportFigures(whole, { bare }).map(({ id, title, caption, svg, data }) => ({
      id,
      title,
      caption,
      svg,
      data,
    }));
  return {
    tables: (JSON.parse(exportReport(shown, 'json')) as { tables: Table[] }).tables,
    format(given = 'text', options = {}) {
      checkOptions('format', options);
      const format = checkedFormat(given);
      return format === 'runs' ? runsCsv(whole) : exportReport(shown, format, options);
    },
    figures(options = {}) {
      checkOptions('figures', options);
      return drawn(options.bare);
    },
    async writeFigures(folder, options = {}) {
      checkOptions('writeFigures', options);
      await writeFigures(drawn(options.bare), pathIn(folder, 'The folder'), { onNote, ...options });
    },
    async export(folder, options = {}) {
      checkOptions('export', options);
      const logs = whole.studies.map(({ name, study }, at) => ({
        name,
        study,
        sources: opened[at]!.sources,
      }));
      await writeTidyTables(logs, pathIn(folder, 'The folder'), { onNote, ...options });
    },
    async merge(out, options = {}) {
      checkOptions('merge', options);
      await writeMerged(opened, pathIn(out, "The merged log's path"), { onNote, ...options });
    },
  };
}

export async function report(files: OneOrMore<string>, options: ReportOptions = {}): Promise<Report> {
  checkOptions('report', options);
  const { call, given } = splitOptions(options);
  const { budget, table, signal, method } = given;
  const [windows, taus] = [options.window, options.tau].map(listOrNone);
  const opened = await readOpened(files, call);
  const studies = opened.map(({ study }) => study);
  for (const study of studies) checkGate(study, { signal, method });
  if (
    (windows ?? taus) &&
    studies.every((study) => study.drafts.size === 0 && loggedMethods(study).length === 0)
  ) {
    throw new UserError(
      'bad-input',
      '--window and --tau replay drafts, which only always, utd and sweeps log, or vanilla beside wait or vote.',
    );
  }
  // A table that spans logs can be asked of one, so that a script need not count them.
  const withOverviews = studies.length > 1 || table !== undefined;
  return reportOf(
    buildReport(studies, { windows, taus, budget, signal, method }, withOverviews),
    opened,
    table,
    call,
  );
}
