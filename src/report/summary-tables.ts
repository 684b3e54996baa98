/** Tables over several studies with a column for each figure, where the overviews have one for each dataset. */
import { groups, mean } from 'd3-array';
import { PAIRED_NOTE, reflectionTable } from './method-tables.ts';
import type { ArmSummary, Summary } from './metrics.ts';
import type { StudyNames } from './names.ts';
import {
  ABSENT,
  type Cell,
  estimateCell,
  numberCell,
  percent,
  type Row,
  type TableBody,
  totalFlips,
} from './table.ts';

interface Entry {
  summary: Summary;
  arm: ArmSummary;
}

const AVERAGED = ['score', 'noAnswer', 'reflection', 'overReflection'] as const;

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
export function summaryTable(summaries: readonly Summary[], names: readonly string[]): TableBody {
  const entries = summaries
    .filter(({ measure, compared }) => measure === 'accuracy' && compared.length > 0)
    .flatMap((summary) => summary.arms.map((arm) => ({ summary, arm })));
  const labelsOf = ({ summary, arm }: Entry): string[] => [names[summary.id]!, arm.name];
  const rows = groups(entries, (entry) => JSON.stringify(labelsOf(entry))).map(([, found]): Row => {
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
    ],
  };
}

/** The first columns of every study's `reflection` table. */
export function beforeAfterTable(
  summaries: readonly (Summary & StudyNames)[],
  names: readonly string[],
): TableBody {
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
