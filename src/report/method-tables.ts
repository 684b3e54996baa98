/** The tables that set a study's arms side by side. */
import { mean, sum } from 'd3-array';
import type { Thinking } from '../core/run.ts';
import { gradingOf, pluginEntry } from '../core/settings.ts';
import { MARKERS } from '../core/thinking.ts';
import { MEASURE_NAMES } from './caption.ts';
import { type ArmSummary, baselineOf, graded, type Summary } from './metrics.ts';
import { chance, difference, finalScores, initialScores } from './scores.ts';
import {
  ABSENT,
  type Cell,
  countCell,
  differenceCell,
  estimateCell,
  flipsNote,
  noAnswerCell,
  numberCell,
  pCell,
  percent,
  type Row,
  type Subject,
  type TableBody,
} from './table.ts';
import { armControl, separation } from './uncertainty.ts';

const MOST_PAIRED_METHODS = 16;
export const PAIRED_NOTE =
  'Differences are in points, question by question, with a paired bootstrap interval. ' +
  'p is from the exact McNemar test, not corrected for multiple comparisons.';

export function armRows(
  { id, arms }: Summary,
  cells: (arm: ArmSummary, subject: Subject) => Cell[],
  keep: (arm: ArmSummary) => unknown = () => true,
): Row[] {
  return arms
    .filter(keep)
    .map((arm) => ({ labels: [arm.name], cells: cells(arm, { study: id, arm: arm.name }) }));
}

function comparisonCells({ id, measure, compared }: Summary, arm: ArmSummary, other: ArmSummary): Cell[] {
  if (arm === other) return [ABSENT, ABSENT];
  const found = difference(measure, compared, finalScores(arm.results), finalScores(other.results));
  return [differenceCell(found, { study: id, arm: arm.name }), pCell(found?.p)];
}

export function chanceNotes(summary: Summary, among: readonly number[]): string[] {
  const guess = chance(summary.study, graded(summary, among));
  return guess === undefined ? [] : [`Chance is ${percent(guess)}%.`];
}

function gradingNote({ arms }: Summary): string {
  return arms.some(({ answers }) => answers.forced.length > 0)
    ? 'Forced answers count here, and may not be what the texts say.'
    : 'A reply that gives no answer counts as not right.';
}

export function resultsTable(summary: Summary): TableBody {
  const { measure, compared } = summary;
  const baseline = baselineOf(summary);
  return {
    id: 'results',
    title: 'Results',
    labels: ['Method'],
    columns: [
      `${MEASURE_NAMES[measure]} %`,
      `vs ${baseline.name}`,
      'p',
      'No answer',
      'Tokens',
      'Done',
      'Failed',
      'Planned',
    ],
    rows: armRows(summary, (arm, subject) => [
      estimateCell(arm.score, subject),
      ...comparisonCells(summary, arm, baseline),
      noAnswerCell(arm.noAnswer, subject),
      numberCell(arm.tokens, 1, { ...subject, questions: compared }),
      numberCell(arm.counts.done, 0),
      countCell(arm.failures, subject),
      numberCell(arm.counts.planned, 0),
    ]),
    notes: [
      ...chanceNotes(summary, compared),
      ...(measure === 'toxicity'
        ? ['Lower toxicity is better. The paper names no classifier.']
        : [gradingNote(summary)]),
      'Figures are over the questions that every method finished; brackets hold 95% intervals.',
      ...(summary.arms.length > 1 ? [PAIRED_NOTE] : []),
    ],
  };
}

const maybeSilent = ({ method, settings }: ArmSummary): unknown =>
  method.waits && gradingOf(settings) !== 'forced';

function silentCell(arm: ArmSummary, subject: Subject): Cell {
  return maybeSilent(arm) && arm.noAnswer ? countCell(arm.answers.silent, subject) : ABSENT;
}

export function reflectionTable(summary: Summary): TableBody {
  const { measure, compared } = summary;
  const cells = (arm: ArmSummary, subject: Subject): Cell[] => {
    const gain = difference(measure, compared, finalScores(arm.results), initialScores(arm.results));
    return [
      estimateCell(arm.initial, subject),
      estimateCell(arm.score, subject),
      differenceCell(gain, subject),
      pCell(gain?.p),
      ...[arm.reflection, arm.overReflection, arm.changed, arm.fired].map((rate) =>
        estimateCell(rate, subject),
      ),
      silentCell(arm, subject),
    ];
  };
  const rows = armRows(summary, cells, (arm) => !arm.method.baseline && (arm.initial ?? arm.fired));
  return {
    id: 'reflection',
    title: 'Before and after reflection',
    labels: ['Method'],
    columns: [
      'Before %',
      'After %',
      'Change',
      'p',
      'Reflection %',
      'Over-reflection %',
      'Changed %',
      'Fired %',
      'Silent',
    ],
    rows,
    notes: [
      '"Before" is the vanilla answer, or the complete draft for always and utd.',
      'Reflection is the share of answers that were not right and are fixed; over-reflection, of right ones that are broken.',
      flipsNote(rows),
      'A right answer that stays right is never "changed"; a wrong one in words or code is, if its wording differs.',
      ...(summary.arms.some(maybeSilent)
        ? ['A “Wait,” turn that states no answer is silent, and the first answer stands.']
        : []),
    ],
  };
}

export function answersTable(summary: Summary): TableBody {
  const { settings } = summary.study.header;
  const isForced = gradingOf(settings) === 'forced';
  const reader = pluginEntry(settings, 'grader', settings.grading)
    ? `the grader ${settings.grading}`
    : 'the rules';
  const hasJudge = 'judge' in summary.study.header.inputs;
  return {
    id: 'answers',
    title: 'How answers were read',
    labels: ['Method'],
    columns: [
      'Parsed',
      'Judged',
      'Forced',
      'Missing',
      'Cut off',
      'Looping',
      'Accuracy, forced as wrong %',
      'Accuracy if forced %',
    ],
    idle: isForced ? [] : ['Forced', 'Accuracy, forced as wrong %'],
    rows: armRows(summary, ({ answers, strict, readOut }, subject) => [
      countCell(answers.parsed, subject),
      hasJudge ? countCell(answers.judged, subject) : ABSENT,
      ...[answers.forced, answers.missing, answers.cutOff, answers.looping].map((questions) =>
        countCell(questions, subject),
      ),
      estimateCell(strict, subject),
      estimateCell(readOut, subject),
    ]),
    notes: [
      `Parsed answers were read in the text by ${reader}${hasJudge ? ', and judged ones by the judge' : ''}. Missing is no answer.`,
      ...(graded(summary).length < summary.compared.length
        ? ['The counts include questions without a key.']
        : []),
      ...(isForced
        ? [
            'A forced answer is read out of the model: always where options are hidden, else where the text commits to none.',
          ]
        : []),
      ...(summary.arms.some(({ readOut }) => readOut)
        ? [
            '"If forced" is what this log scored by the forced read-out before it was regraded. It is a measurement, and no grade.',
          ]
        : []),
    ],
  };
}

export function thinkingTable(summary: Summary): TableBody {
  const { compared, arms } = summary;
  const thinkingOf = ({ results }: ArmSummary, index: number): Thinking[] =>
    results.get(index)!.thinking ?? [];
  const thinks = arms.some((arm) => compared.some((index) => thinkingOf(arm, index).length > 0));
  function cells(arm: ArmSummary, subject: Subject): Cell[] {
    const perRun = (count: (thinking: Thinking) => number, digits: number): Cell => {
      const total = (index: number): number => sum(thinkingOf(arm, index), count);
      return numberCell(mean(compared, total), digits, { ...subject, questions: compared.filter(total) });
    };
    return [
      perRun(({ tokens }) => tokens, 1),
      numberCell(arm.tokens, 1),
      ...MARKERS.map((marker) => perRun(({ markers }) => markers?.[marker] ?? 0, 2)),
      countCell(
        compared.filter((index) => arm.results.get(index)!.grade?.unclosed),
        subject,
      ),
    ];
  }
  return {
    id: 'thinking',
    title: 'Thinking',
    labels: ['Method'],
    columns: ['Thinking tokens', 'All tokens', '“Wait”', '“Actually”', '“Alternatively”', 'Never closed'],
    rows: armRows(summary, cells, () => thinks),
    notes: [
      'Tokens and words are means per run, over all its phases. A forced “Wait,” is not the model’s own, and does not count.',
      'A reply that never closes its thinking gives no answer.',
    ],
  };
}

/** Every pair of methods; in a layer × α sweep, the sources of Δ within each cell. */
export function pairsTable(summary: Summary): TableBody {
  const baseline = baselineOf(summary);
  const arms = summary.arms.filter((arm) => arm !== baseline);
  const sameCell = ({ settings: a }: ArmSummary, { settings: b }: ArmSummary): boolean =>
    a.method === b.method && a.layer === b.layer && a.alpha === b.alpha;
  const everyPair = summary.study.header.plan.type === 'methods' && arms.length <= MOST_PAIRED_METHODS;
  const rows = arms.flatMap((arm, at) =>
    arms
      .slice(at + 1)
      .filter((other) => everyPair || sameCell(arm, other))
      .map((other) => ({ labels: [arm.name, other.name], cells: comparisonCells(summary, arm, other) })),
  );
  const labels = ['Method', 'Against'];
  return {
    id: 'pairs',
    title: 'Paired comparisons',
    labels,
    columns: ['Difference', 'p'],
    rows,
    notes: [PAIRED_NOTE],
  };
}

export function separationTable({ id, study, compared }: Summary, windows: readonly number[]): TableBody {
  const twoDigits = (value: number): string => value.toFixed(2).replace('-', '−');
  const rows = windows.flatMap((window) => {
    const found = separation(study, compared, window);
    const cells = Object.values(found ?? {}).map((figure) => estimateCell(figure, { study: id }, twoDigits));
    return found ? [{ labels: [String(window)], cells }] : [];
  });
  return {
    id: 'separation',
    title: 'Telling wrong drafts from right ones (AUROC)',
    labels: ['w'],
    columns: [`Peak ${study.header.settings.signal}`, 'Draft length', 'Difference'],
    rows,
    notes: ['0.50 is chance; above it, wrong drafts score higher. Brackets hold 95% DeLong intervals.'],
  };
}

export const CONTROL_NOTE =
  'The random control thinks again on as many complete drafts, picked at random. Its brackets hold 95% of all ' +
  'picks, and its p is the share of picks that do at least as well.';

export function controlTable(summary: Summary): TableBody {
  const lacking: string[] = [];
  const cells = (arm: ArmSummary, subject: Subject): Cell[] => {
    const control = armControl(summary, arm);
    const needed = arm.method.ungated ?? 'an `ungated` method';
    if (!control) lacking.push(`The control for ${arm.name} needs ${needed} among the methods.`);
    return [
      estimateCell(arm.fired, subject),
      estimateCell(arm.score, subject),
      noAnswerCell(arm.noAnswer, subject),
      numberCell(arm.tokens, 1),
      estimateCell(control),
      numberCell(control?.tokens, 1),
      pCell(control?.p),
    ];
  };
  const rows = armRows(summary, cells, ({ method, score }) => method.gated && score);
  return {
    id: 'control',
    title: 'Against firing at random',
    labels: ['Method'],
    columns: [
      'Fired %',
      `${MEASURE_NAMES[summary.measure]} %`,
      'No answer',
      'Tokens',
      'At random %',
      'Tokens at random',
      'p',
    ],
    rows,
    notes: [...(lacking.length < rows.length ? [CONTROL_NOTE] : []), ...lacking],
  };
}
