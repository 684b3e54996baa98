import { replayDrafts } from '../utd/replay.ts';
import { MEASURE_NAMES, roundTau } from './caption.ts';
import { chanceNotes, CONTROL_NOTE, PAIRED_NOTE } from './method-tables.ts';
import { type ArmSummary, graded, steeredArms, type Summary } from './metrics.ts';
import {
  averageScore,
  choose,
  difference,
  finalScores,
  initialScores,
  meanTokens,
  noAnswerRate,
  type Results,
  type Split,
  splitQuestions,
} from './scores.ts';
import {
  ABSENT,
  countCell,
  differenceCell,
  estimateCell,
  noAnswerCell,
  numberCell,
  pCell,
  type Row,
  type Subject,
  type TableBody,
} from './table.ts';
import type { ThresholdSweep } from './thresholds.ts';

export function thresholdsTable(summary: Summary, { points, among }: ThresholdSweep): TableBody {
  const rows = points.map(({ threshold, fired, score, noAnswer, tokens, control, missing }): Row => {
    const subject = { study: summary.id, threshold };
    const questions = missing.map(({ index }) => index);
    return {
      labels: [String(threshold.window), String(roundTau(threshold.tau))],
      cells: [
        estimateCell(fired, subject),
        estimateCell(score, subject),
        noAnswerCell(noAnswer, subject),
        numberCell(tokens, 1, { ...subject, questions: among }),
        estimateCell(control),
        pCell(control?.p),
        questions.length > 0 ? numberCell(questions.length, 0, { ...subject, questions }) : ABSENT,
      ],
    };
  });
  return {
    id: 'thresholds',
    title: 'Windows and thresholds',
    labels: ['w', 'τ'],
    columns: [
      'Fired %',
      `${MEASURE_NAMES[summary.measure]} %`,
      'No answer',
      'Tokens',
      'At random %',
      'p',
      'Missing critiques',
    ],
    rows,
    among,
    notes: [...chanceNotes(summary, among), 'Both halves of the questions count here.', CONTROL_NOTE],
  };
}

interface Chosen {
  name: string;
  results: Results;
  subject: Subject;
}

function choiceTable(summary: Summary, split: Split, budget: number | undefined, chosen?: Chosen): TableBody {
  const { measure } = summary;
  const row = (half: string, among: number[], { name, results, subject }: Chosen): Row => {
    const gain = difference(measure, among, finalScores(results), initialScores(results));
    return {
      labels: [name, half],
      cells: [
        countCell(graded(summary, among), subject),
        estimateCell(averageScore(measure, among, finalScores(results)), subject),
        differenceCell(gain, subject),
        pCell(gain?.p),
        noAnswerCell(noAnswerRate(results, among), subject),
        numberCell(meanTokens(results, among), 1),
      ],
    };
  };
  const within = budget === undefined ? '' : ` within ${budget} tokens per question`;
  return {
    id: 'choice',
    title: 'Chosen setting',
    labels: ['Setting', 'Half'],
    columns: ['Questions', `${MEASURE_NAMES[measure]} %`, 'vs no reflection', 'p', 'No answer', 'Tokens'],
    rows: chosen
      ? [row('choosing', split.choosing, chosen), row('held out', split.heldOut, chosen)]
      : [
          {
            labels: ['none', 'choosing'],
            cells: [numberCell(split.choosing.length, 0), ...Array(5).fill(ABSENT)],
          },
        ],
    among: [...split.choosing, ...split.heldOut],
    notes: chosen
      ? [`The best setting${within} on the choosing half. Quote the held-out row.`, PAIRED_NOTE]
      : [`No setting has a score${within} on the choosing half.`],
  };
}

export function thresholdChoiceTable(summary: Summary, sweep: ThresholdSweep): TableBody {
  const threshold = sweep.chosen;
  const chosen = threshold && {
    name: `w = ${threshold.window}, τ = ${roundTau(threshold.tau)}`,
    results: replayDrafts(summary.study, threshold, sweep.among).results,
    subject: { study: summary.id, threshold },
  };
  return choiceTable(summary, sweep.split, sweep.budget, chosen);
}

export function chosenCell(summary: Summary, budget?: number): ArmSummary | undefined {
  const { choosing } = splitQuestions(summary.study, summary.compared);
  const cells = steeredArms(summary)[0] ?? summary.arms.filter(({ method }) => method.endsThinking);
  return choose(summary.study, cells, ({ results }) => results, choosing, budget);
}

export function cellChoiceTable(summary: Summary, arm: ArmSummary | undefined, budget?: number): TableBody {
  const chosen = arm && { ...arm, subject: { study: summary.id, arm: arm.name } };
  return choiceTable(summary, splitQuestions(summary.study, summary.compared), budget, chosen);
}
