import { max } from 'd3-array';
import { describeCounts } from './caption.ts';
import { escapeLatex, escapeMarkdown, latexGlossary, oneLine } from './escape.ts';
import type { Report } from './report.ts';
import { type Cell, describeFlips, type Table, withoutIdleColumns } from './table.ts';
import { type DataRow, toCsv } from './table-files.ts';

const REPORT_VERSION = 1;
export const FORMATS = ['text', 'markdown', 'latex', 'csv', 'json'] as const;
export type Format = (typeof FORMATS)[number];

/** Breaks at spaces, though never within "w = 10". */
export function wrap(text: string, width: number): string[] {
  const lines = new RegExp(`\\S.{0,${width - 1}}(?:(?<!=)(?= [^=])|$)|\\S{1,${width}}`, 'gu');
  return oneLine(text).match(lines) ?? [];
}

const flipsIn = ({ flips }: Cell): string => (flips ? describeFlips(flips) : '');
const remarksOn = (cell: Cell): string =>
  [cell.interval, cell.flips && `(${flipsIn(cell)})`].filter(Boolean).join(' ');
const withRemarks = (cell: Cell): string => `${cell.text} ${remarksOn(cell)}`.trimEnd();

function toText(table: Table, width: number): string {
  const lay = (body: string[][]): string[] => {
    const lines = [[...table.labels, ...table.columns], ...body].map((line) => line.map(oneLine));
    const widths = lines[0]!.map((_, at) => max(lines, (line) => line[at]!.length)!);
    lines.splice(
      1,
      0,
      widths.map((length) => '─'.repeat(length)),
    );
    const pad = (text: string, at: number): string =>
      at < table.labels.length ? text.padEnd(widths[at]!) : text.padStart(widths[at]!);
    return lines.map((line) => line.map(pad).join('  ').trimEnd());
  };
  let lines = lay(table.rows.map(({ labels, cells }) => [...labels, ...cells.map(withRemarks)]));
  if (lines[1]!.length > width) {
    const stacked = table.rows.flatMap(({ labels, cells }) => [
      [...labels, ...cells.map(({ text }) => text)],
      [...labels.map(() => ''), ...cells.map(({ interval = '' }) => interval)],
      [...labels.map(() => ''), ...cells.map(flipsIn)],
    ]);
    lines = lay(stacked).filter((line) => line !== '');
  }
  return [oneLine(table.title), ...lines, ...table.notes.flatMap((note) => wrap(note, width))].join('\n');
}

/** A caption heads the tables that share it; each table repeats the counts. */
function textReport(tables: readonly Table[], width: number): string {
  const blocks = tables.flatMap((table, at) => {
    const text = toText({ ...table, title: `${table.title} (runs: ${describeCounts(table.counts)})` }, width);
    return table.caption === tables[at - 1]?.caption ? [text] : [wrap(table.caption, width).join('\n'), text];
  });
  return blocks.join('\n\n');
}

const legendOf = ({ caption, notes }: Table): string => [caption, ...notes].join(' ');

function toMarkdown(table: Table): string {
  const line = (cells: string[]): string => `| ${cells.join(' | ')} |`;
  return [
    `### ${escapeMarkdown(table.title)}\n`,
    line([...table.labels, ...table.columns].map(escapeMarkdown)),
    line([...table.labels.map(() => ':--'), ...table.columns.map(() => '--:')]),
    ...table.rows.map(({ labels, cells }) =>
      line([...labels.map(escapeMarkdown), ...cells.map(withRemarks)]),
    ),
    `\n${escapeMarkdown(legendOf(table))}`,
  ].join('\n');
}

/** In characters of LaTeX. TeX measures a caption or a row as one line, and fails beyond 16,383 points. */
const LONGEST_CAPTION = 1600;
const LONGEST_NAME = 120;

function latexName(name: string): string {
  const latex = escapeLatex(name);
  const printed = latex.replace(/\\[a-z]+|[{}$]/gi, '');
  return printed.length > LONGEST_NAME ? `\\parbox[t]{20em}{\\raggedright ${latex}}` : latex;
}

function toLatex(table: Table): string {
  const line = (cells: string[]): string => `    ${cells.join(' & ')} \\\\`;
  const cell = (figure: Cell): string =>
    escapeLatex(figure.text) + (remarksOn(figure) && ` {\\scriptsize ${escapeLatex(remarksOn(figure))}}`);
  const notes = table.notes.map((note) => note.replace(/"([^"]*)"/g, '“$1”'));
  const [title, legend] = [escapeLatex(table.title), escapeLatex(legendOf({ ...table, notes }))];
  const isLong = title.length + legend.length > LONGEST_CAPTION;
  const names = [...table.labels, ...table.columns];
  return [
    '% Needs \\usepackage{booktabs,adjustbox}',
    ...latexGlossary([table.title, legendOf(table), ...names, ...table.rows.flatMap(({ labels }) => labels)]),
    '\\begin{table}',
    '  \\centering',
    ...(isLong
      ? [`  \\caption{${title}.}`, `  {\\raggedright ${legend}\\par}\\smallskip`]
      : [`  \\caption{${title}. ${legend}}`]),
    '  \\adjustbox{max width=\\linewidth}{%',
    `  \\begin{tabular}{${'l'.repeat(table.labels.length)}${'r'.repeat(table.columns.length)}}`,
    '    \\toprule',
    line(names.map(latexName)),
    '    \\midrule',
    ...table.rows.map(({ labels, cells }) => line([...labels.map(latexName), ...cells.map(cell)])),
    '    \\bottomrule',
    '  \\end{tabular}}',
    '\\end{table}',
  ].join('\n');
}

/** One line for each figure, so that all tables share their columns. */
function tidyRows({ id, study, rows, columns, counts }: Table): DataRow[] {
  return rows.flatMap(({ labels, cells }) =>
    cells.map(({ value, low, high, n, flips }, at) => {
      const row = labels.filter(Boolean).join(' / ');
      return {
        table: id,
        study,
        row,
        column: columns[at],
        value,
        low,
        high,
        n,
        ...counts,
        changed_answer: flips?.changedAnswer,
        gave_none: flips?.gaveNone,
        forced: flips?.forced,
      };
    }),
  );
}

function toJson({ studies, tables }: Report, withIds: boolean): string {
  const figure = ({
    value = null,
    low,
    high,
    n,
    trace,
    flips,
  }: Omit<Cell, 'value'> & { value?: number | null }): object => {
    const ids =
      withIds && trace?.questions.map((index) => studies[trace.study]!.study.questions.get(index)!.id);
    return { value, low, high, n, ...flips, ids: ids || undefined };
  };
  return JSON.stringify({
    version: REPORT_VERSION,
    studies: studies.map(({ name, study, measure, counts, compared }) => ({
      name,
      files: study.files,
      measure,
      counts,
      compared: compared.length,
      ...study.header,
      shard: undefined,
    })),
    tables: tables.map(({ labels, columns, rows, ...table }) => ({
      ...table,
      idle: undefined,
      claimCards: undefined,
      rows: rows.map((row) =>
        Object.fromEntries([
          ...labels.map((name, at) => [name, row.labels[at]]),
          ...columns.map((name, at) => [name, figure(row.cells[at]!)]),
        ]),
      ),
    })),
  });
}

export interface ExportOptions {
  /** Of a terminal, for text. */
  width?: number;
  /** For JSON: list the ids of the questions behind each figure. */
  ids?: boolean;
}

/** To export some tables only, pass a report that holds just those. */
export function exportReport(
  report: Report,
  format: Format,
  { width = 120, ids = false }: ExportOptions = {},
): string {
  if (format === 'csv') return toCsv(report.tables.flatMap(tidyRows));
  if (format === 'json') return `${toJson(report, ids)}\n`;
  const tables = report.tables.map(withoutIdleColumns);
  if (format === 'text') return `${textReport(tables, width)}\n`;
  return `${tables.map(format === 'latex' ? toLatex : toMarkdown).join('\n\n')}\n`;
}
