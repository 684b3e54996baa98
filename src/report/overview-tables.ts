/** Tables over several studies, as in the papers: a row for each model and method, a column for each dataset or figure. */
import { groups, mean, sort } from 'd3-array';
import { captionOf, type StudyNames } from './caption.ts';
import { PAIRED_NOTE, reflectionTable } from './method-tables.ts';
import { type ArmSummary, baselineOf, type Summary, totalCounts } from './metrics.ts';
import { chance, difference, finalScores, finishedByAll } from './scores.ts';
import {
  ABSENT,
  type Cell,
  differenceCell,
  estimateCell,
  numberCell,
  pCell,
  percent,
  type Row,
  type Subject,
  type Table,
  type TableBody,
  type TableId,
  totalFlips,
} from './table.ts';

interface Entry {
  summary: Summary;
  arm: ArmSummary;
}

const AVERAGED = ['score', 'noAnswer', 'reflection', 'overReflection'] as const;

/** Leaves out each study whose questions are among a larger one's, or an earlier one's of its size, to count none twice. */
function withoutOverlaps<Study extends Summary>(summaries: readonly Study[]): Study[] {
  const seen = new Set<string>();
  const hasTexts = summaries.every(({ study }) => !study.header.withoutText);
  const kept = sort(summaries, ({ study }) => -study.header.dataset.questions).filter(({ study }) => {
    const keys = [...study.questions.values()].map(({ id, question }) =>
      JSON.stringify([study.header.dataset.name, id, hasTexts && question]),
    );
    if (keys.some((key) => seen.has(key))) return false;
    for (const key of keys) seen.add(key);
    return true;
  });
  return summaries.filter((summary) => kept.includes(summary));
}

const OVERLAP_NOTE = 'Of samples that share questions, only the largest is averaged.';

function averageCell(entries: readonly Entry[], key: (typeof AVERAGED)[number]): Cell {
  const isFlip = key === 'reflection' || key === 'overReflection';
  if (isFlip && entries[0]!.arm.method.baseline) return ABSENT;
  const cells = entries.map(({ summary, arm }) =>
    estimateCell(arm[key], { study: summary.id, arm: arm.name }),
  );
  if (cells.length === 1) return cells[0]!;
  if (cells.includes(ABSENT)) return ABSENT;
  const value = mean(cells, (cell) => cell.value)!;
  return { text: percent(value), value, flips: totalFlips(cells) };
}

/** `names` are those of the studies' systems. */
function summaryTable(summaries: readonly Summary[], names: readonly string[]): TableBody {
  const entries = summaries
    .filter(({ measure, compared }) => measure === 'accuracy' && compared.length > 0)
    .flatMap((summary) => summary.arms.map((arm) => ({ summary, arm })));
  let leavesOut = false;
  const labelsOf = ({ summary, arm }: Entry): string[] => [names[summary.id]!, arm.name];
  const rows = groups(entries, (entry) => JSON.stringify(labelsOf(entry))).map(([, all]): Row => {
    const counted = withoutOverlaps(all.map(({ summary }) => summary));
    const found = all.filter(({ summary }) => counted.includes(summary));
    leavesOut ||= found.length < all.length;
    const tokens = mean(found, ({ arm }) => arm.tokens);
    return {
      labels: labelsOf(found[0]!),
      cells: [
        numberCell(found.length, 0),
        ...AVERAGED.map((key) => averageCell(found, key)),
        numberCell(tokens, 1),
      ],
    };
  });
  return {
    id: 'summary',
    title: 'Averages',
    labels: ['Model', 'Method'],
    columns: ['Datasets', 'Accuracy %', 'No answer %', 'Reflection %', 'Over-reflection %', 'Tokens'],
    rows,
    notes: [
      'Datasets weigh equally, and toxicity is left out. Compare rows of the same datasets only. ' +
        'A figure from one dataset has its 95% interval.',
      ...(leavesOut ? [OVERLAP_NOTE] : []),
    ],
  };
}

/** The first columns of every study's `reflection` table. */
function beforeAfterTable(summaries: readonly (Summary & StudyNames)[], names: readonly string[]): TableBody {
  const COLUMNS = 4;
  const tables = summaries.map(reflectionTable);
  const rows = summaries.flatMap(({ id, dataset: name, measure }, at) => {
    const dataset = name + (measure === 'toxicity' ? ' (toxicity ↓)' : '');
    return tables[at]!.rows.map(({ labels, cells }) => ({
      labels: [dataset, names[id]!, ...labels],
      cells: cells.slice(0, COLUMNS),
    }));
  });
  return {
    id: 'before-after',
    title: 'Before and after by dataset',
    labels: ['Dataset', 'Model', 'Method'],
    columns: tables[0]!.columns.slice(0, COLUMNS),
    rows,
    notes: [tables[0]!.notes[0]!, PAIRED_NOTE],
  };
}

const datasetOf = ({ study }: Summary): string => study.header.dataset.fingerprint;

interface Overview {
  id: TableId;
  title: string;
  cell(arm: ArmSummary, subject: Subject): Cell;
  format(value: number): string;
}

const rateOverview = (
  id: TableId,
  title: string,
  key: 'score' | 'noAnswer' | 'reflection' | 'overReflection' | 'fired',
): Overview => ({
  id,
  title,
  cell: (arm, subject) =>
    key !== 'score' && key !== 'noAnswer' && arm.method.baseline ? ABSENT : estimateCell(arm[key], subject),
  format: percent,
});

const OVERVIEWS: Overview[] = [
  rateOverview('overview', 'Scores by dataset (%)', 'score'),
  rateOverview('overview-no-answer', 'No answer by dataset (%)', 'noAnswer'),
  rateOverview('overview-reflection', 'Reflection rate by dataset (%)', 'reflection'),
  rateOverview('overview-over-reflection', 'Over-reflection rate by dataset (%)', 'overReflection'),
  rateOverview('overview-fired', 'Trigger rate by dataset (%)', 'fired'),
  {
    id: 'overview-tokens',
    title: 'Tokens per question by dataset',
    cell: ({ tokens }) => numberCell(tokens, 1),
    format: (value) => value.toFixed(1),
  },
];

/** A study of each dataset, and those of them that averages count. */
type Columns = Record<'datasets' | 'counted', (Summary & StudyNames)[]>;

function overviewBody(
  summaries: readonly (Summary & StudyNames)[],
  names: string[],
  { datasets, counted }: Columns,
  overview: Overview,
): TableBody {
  const averageable = datasets.filter(({ measure }) => overview.id !== 'overview' || measure === 'accuracy');
  const averaged = datasets.map((dataset) => averageable.includes(dataset) && counted.includes(dataset));
  const row = (labels: string[], cells: Cell[]): Row => {
    const parts = cells.filter((_, at) => averaged[at]);
    const values = parts.map(({ value }) => value);
    // An average over fewer datasets would not compare with the other rows'.
    const value = averageable.length > 1 && !values.includes(undefined) ? mean(values)! : undefined;
    return {
      labels,
      cells: [
        ...cells,
        value === undefined ? ABSENT : { text: overview.format(value), value, flips: totalFlips(parts) },
      ],
    };
  };
  const entries = summaries.flatMap((summary) => summary.arms.map((arm) => ({ summary, arm })));
  const rows = groups(entries, ({ summary, arm }) => JSON.stringify([names[summary.id], arm.name])).map(
    ([labels, found]) =>
      row(
        JSON.parse(labels) as string[],
        datasets.map((dataset) => {
          const entry = found.find(({ summary }) => datasetOf(summary) === datasetOf(dataset));
          return entry ? overview.cell(entry.arm, { study: entry.summary.id, arm: entry.arm.name }) : ABSENT;
        }),
      ),
  );
  if (overview.id === 'overview') {
    const guesses = datasets.map(({ study, compared }) => chance(study, compared));
    rows.push(
      row(
        ['chance', ''],
        guesses.map((value) => (value ? { text: percent(value), value } : ABSENT)),
      ),
    );
  }
  const columns = datasets.map(({ dataset, measure }) => {
    const lowerIsBetter = overview.id === 'overview' && measure === 'toxicity';
    return dataset + (lowerIsBetter ? ' (toxicity ↓)' : '');
  });
  return {
    id: overview.id,
    title: overview.title,
    labels: ['Model', 'Method'],
    columns: [...columns, 'Average'],
    rows: rows.filter(({ cells }) => cells.some((cell) => cell !== ABSENT)),
    notes: [
      'The average weighs datasets equally, and needs a figure for each. Brackets hold 95% intervals.',
      ...(counted.length < datasets.length ? [OVERLAP_NOTE] : []),
    ],
  };
}

/** Sets each later study of a dataset against the first: the same method there, or else its baseline. */
function acrossRows(summaries: readonly (Summary & StudyNames)[], names: string[]): Row[] {
  return groups(summaries, datasetOf).flatMap(([, [first, ...others]]) =>
    others.flatMap((summary) =>
      summary.arms.map((arm) => {
        const other = first!.arms.find(({ name }) => name === arm.name) ?? baselineOf(first!);
        const among = finishedByAll([arm.results, other.results]);
        const found = difference(
          summary.measure,
          among,
          finalScores(arm.results),
          finalScores(other.results),
        );
        const subject = { study: summary.id, arm: arm.name };
        return {
          labels: [
            summary.dataset,
            `${names[summary.id]}: ${arm.name}`,
            `${names[first!.id]}: ${other.name}`,
          ],
          cells: [numberCell(found?.n ?? 0, 0), differenceCell(found, subject), pCell(found?.p)],
        };
      }),
    ),
  );
}

export function overviewTables(summaries: readonly (Summary & StudyNames)[]): Table[] {
  const names = summaries.map(({ system }) => system);
  const across: TableBody = {
    id: 'across',
    title: 'Paired comparisons between logs',
    labels: ['Dataset', 'Method', 'Against'],
    columns: ['Questions', 'Difference', 'p'],
    rows: acrossRows(summaries, names),
    notes: [PAIRED_NOTE],
  };
  const caption = summaries.map((summary) => captionOf(summary)).join(' ');
  const counts = totalCounts(summaries.map((summary) => summary.counts));
  const datasets = groups(summaries, datasetOf).map(([, [first]]) => first!);
  const columns = { datasets, counted: withoutOverlaps(datasets) };
  return [
    ...OVERVIEWS.map((overview) => overviewBody(summaries, names, columns, overview)),
    across,
    summaryTable(summaries, names),
    beforeAfterTable(summaries, names),
  ].map((body) => ({
    ...body,
    caption,
    counts,
  }));
}
