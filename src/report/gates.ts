/** Every gate with every second thought. A threshold is chosen on one half of the questions, and reported on the other. */
import { cross } from 'd3-array';
import { loggedMethods, loggedSignals, underGate } from '../eval/gates.ts';
import type { Study } from '../eval/study.ts';
import { methodOf } from '../methods/table.ts';
import { type Gate, replayDrafts } from '../utd/replay.ts';
import { MEASURE_NAMES, roundTau } from './caption.ts';
import type { Summary } from './metrics.ts';
import {
  choose,
  difference,
  type Difference,
  finalScores,
  initialScores,
  type Measure,
  splitQuestions,
} from './scores.ts';
import { ABSENT, differenceCell, estimateCell, numberCell, pCell, type TableBody } from './table.ts';
import { spreadTaus, thresholdPoint, type ThresholdPoint } from './thresholds.ts';

/** They fire on about a tenth, two tenths, … of the choosing half. */
const TAUS = 9;

export interface GateChoice extends Gate {
  /** Under this gate. */
  study: Study;
  heldOut: number[];
  taus: number[];
  /** On the held-out half. Absent where no threshold fits the budget. */
  chosen?: ThresholdPoint;
}

export const secondThoughtOf = ({ header }: Study, method: string): string =>
  methodOf(header.settings, method).secondThought ?? method;

export const pointAt = (
  { study, heldOut }: Pick<GateChoice, 'study' | 'heldOut'>,
  tau: number,
): ThresholdPoint =>
  thresholdPoint(study, heldOut, { window: study.header.settings.window, tau, halt: 'end' });

function chooseTau(summary: Summary, gate: Gate, budget?: number): GateChoice | undefined {
  const study = underGate(summary.study, gate);
  const { window } = study.header.settings;
  const known = summary.compared.filter((index) => study.drafts.has(index));
  const isWhole = known.every((index) => study.drafts.get(index)!.critiques.get('end')?.grade);
  const { choosing, heldOut } = splitQuestions(study, known);
  if (!isWhole || choosing.length === 0 || heldOut.length === 0) return undefined;
  const taus = spreadTaus(study, choosing, [window], TAUS);
  const tau = choose(
    study,
    taus,
    (each) => replayDrafts(study, { window, tau: each, halt: 'end' }, choosing).results,
    choosing,
    budget,
  );
  return {
    ...gate,
    study,
    heldOut,
    taus,
    chosen: tau === undefined ? undefined : pointAt({ study, heldOut }, tau),
  };
}

/** Of the second thoughts that a log holds for every question. */
export function chooseGates(summary: Summary, budget?: number): GateChoice[] {
  const { study } = summary;
  return cross(loggedMethods(study), loggedSignals(study), (method, signal) =>
    chooseTau(summary, { method, signal }, budget),
  ).filter((choice) => choice !== undefined);
}

/** What a gate that has a threshold adds to the drafts' score, on the held-out half. */
export function gateGain(measure: Measure, { study, heldOut, chosen }: GateChoice): Difference | undefined {
  const { results } = replayDrafts(study, chosen!.threshold, heldOut);
  return difference(measure, heldOut, finalScores(results), initialScores(results));
}

export function gatesTable(
  { id, measure }: Summary,
  choices: readonly GateChoice[],
  budget?: number,
): TableBody {
  const columns = [
    'Fired %',
    `${MEASURE_NAMES[measure]} %`,
    'vs the draft',
    'Tokens',
    'At random %',
    'Tokens at random',
    'p',
  ];
  const rows = choices.map((choice) => {
    const { study, method, signal, chosen } = choice;
    const labels = [
      secondThoughtOf(study, method),
      signal,
      chosen ? String(roundTau(chosen.threshold.tau)) : 'none',
    ];
    if (!chosen) return { labels, cells: columns.map(() => ABSENT) };
    const { threshold, fired, score, tokens, control } = chosen;
    const subject = { study: id, threshold };
    return {
      labels,
      cells: [
        estimateCell(fired, subject),
        estimateCell(score, subject),
        differenceCell(gateGain(measure, choice), subject),
        numberCell(tokens, 1),
        estimateCell(control),
        numberCell(control?.tokens, 1),
        pCell(control?.p),
      ],
    };
  });
  return {
    id: 'gates',
    title: 'Every gate with every second thought',
    labels: ['Second thought', 'Signal', 'τ'],
    columns,
    rows,
    among: choices[0]?.heldOut,
    notes: [
      `Each τ is the best of up to ${TAUS} on half of the questions${budget === undefined ? ', at any cost in tokens' : `, within ${budget} tokens per question`}. The figures are of the other half, and drafts end before they are judged.`,
      'Tokens include the signal’s own. Firing at random has as many second thoughts and reads no signal; p is the share of its picks that do at least as well, and is not corrected for the number of rows.',
    ],
  };
}
