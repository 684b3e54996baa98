/** Steering against "Wait,", at the strength where both change as many answers. */
import { least } from 'd3-array';
import { PAIRED_NOTE } from './method-tables.ts';
import { type ArmSummary, type Metrics, metricsOf, steeredArms, type Summary } from './metrics.ts';
import { difference, type Difference, splitQuestions } from './scores.ts';
import {
  differenceCell,
  estimateCell,
  flipsNote,
  numberCell,
  pCell,
  percent,
  type Row,
  type TableBody,
} from './table.ts';

const OUTCOMES = { changed: 'Changed', reflection: 'Fixed, of wrong', overReflection: 'Broken, of right' };
type Outcome = keyof typeof OUTCOMES;

interface Compared<Name extends Outcome> {
  steered: Metrics[Name];
  wait: Metrics[Name];
  gap?: Difference;
}

export interface Match {
  steered: ArmSummary;
  wait: ArmSummary;
  /** The shares of changed answers on the choosing half. */
  choosing: { n: number; steered: number; wait: number };
  heldOut: number[];
  /** On the held-out half. A gap is steering's rate minus that of "Wait,". */
  rates: { [Name in Outcome]: Compared<Name> };
}

/** Takes the first source's cell whose share of changed answers is nearest; of equals, the first. */
export function matchWait(summary: Summary): Match | undefined {
  const { study, measure, compared, arms } = summary;
  const wait = arms.find(({ method }) => method.waits);
  const { choosing, heldOut } = splitQuestions(study, compared);
  const changed = ({ results }: ArmSummary): Metrics['changed'] =>
    metricsOf(measure, results, choosing).changed;
  const target = wait && changed(wait);
  if (!target) return undefined;
  const cells = (steeredArms(summary)[0] ?? []).filter(({ settings }) => settings.alpha !== 0);
  const steered = least(cells, (arm) => Math.abs((changed(arm)?.count ?? NaN) - target.count));
  if (!steered) return undefined;

  const [ours, theirs] = [steered, wait].map(({ results }) => metricsOf(measure, results, heldOut));
  const wasRight = (index: number): boolean | null | undefined => wait.results.get(index)!.initial?.correct;
  const compare = <Name extends Outcome>(outcome: Name, initially: boolean[]): Compared<Name> => {
    const [first, second] = [ours, theirs].map((metrics) => {
      const counted = new Set(metrics![outcome]?.questions);
      return (index: number) => Number(counted.has(index));
    });
    const among = heldOut.filter((index) => initially.includes(wasRight(index)!));
    const gap = difference(measure, among, first!, second!);
    return { steered: ours![outcome], wait: theirs![outcome], gap };
  };
  return {
    steered,
    wait,
    choosing: { n: target.n, steered: changed(steered)!.value, wait: target.value },
    heldOut,
    rates: {
      changed: compare('changed', [true, false]),
      reflection: compare('reflection', [false]),
      overReflection: compare('overReflection', [true]),
    },
  };
}

export function matchedTable({ id }: Summary, { steered, wait, choosing, heldOut, rates }: Match): TableBody {
  const [ours, theirs] = [steered, wait].map(({ name }) => ({ study: id, arm: name }));
  const rows = Object.entries(OUTCOMES).map(([outcome, label]): Row => {
    const rate = rates[outcome as Outcome];
    return {
      labels: [label],
      cells: [
        numberCell(rate.gap?.n ?? 0, 0),
        estimateCell(rate.steered, ours),
        estimateCell(rate.wait, theirs),
        differenceCell(rate.gap, ours),
        pCell(rate.gap?.p),
      ],
    };
  });
  return {
    id: 'matched',
    title: 'Steering against “Wait,” at an equal share of changed answers',
    labels: ['Answers'],
    columns: ['Questions', 'Steering %', '“Wait,” %', 'Difference', 'p'],
    rows,
    among: heldOut,
    notes: [
      `Steering is ${steered.name}, the nearest to “Wait,” on the ${choosing.n} questions of the choosing half, where ` +
        `they changed ${percent(choosing.steered)}% and ${percent(choosing.wait)}%. The figures are of the held-out half.`,
      flipsNote(rows),
      PAIRED_NOTE,
    ],
  };
}
