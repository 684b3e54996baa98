/** Every signal of a log on the same drafts: which best tells a wrong one from a right one, and at what cost. */
import { mean } from 'd3-array';
import { readingCost } from '../core/run.ts';
import { loggedSignals, mixedSignals, whyMixed } from '../eval/gates.ts';
import { seriesIn } from '../eval/study.ts';
import { peakOf } from '../utd/replay.ts';
import { signalOf, readsProbe } from '../utd/signals.ts';
import { PAPER_PRESET } from '../utd/threshold.ts';
import type { Summary } from './metrics.ts';
import { auroc, aurocDifference } from './stats/estimate.ts';
import { type Judged, riskArea } from './stats/risk.ts';
import { ABSENT, type Cell, estimateCell, numberCell, percent, signed, type TableBody } from './table.ts';

/** Of wrong drafts and of right ones. With fewer, an AUROC is a few steps between 0 and 1. */
const LEAST_DRAFTS = 5;
export const LENGTH = 'draft length';

export interface SignalComparison {
  among: number[];
  wrong: number[];
  window: number;
  /** The last is the draft's length. */
  signals: { name: string; drafts: Judged[]; tokens: number }[];
  /** Why there are no figures, if there are none. */
  fault?: string;
}

/** On the graded first answers that have every signal. A draft's score is its peak, which is what a gate goes by. */
export function compareSignals({ study, compared }: Summary): SignalComparison | undefined {
  const {
    firsts,
    header: { settings },
  } = study;
  const names = loggedSignals(study);
  const among = compared.filter((index) => {
    const first = firsts.get(index);
    return (
      first?.result.grade?.correct != null &&
      names.every((name) => name in first.series || name in first.measured)
    );
  });
  if (among.length === 0) return undefined;
  const window = signalOf(settings).readAt ? PAPER_PRESET.window : settings.window;
  const all = among.map((index) => firsts.get(index)!);
  const judged = (scoreOf: (first: (typeof all)[number]) => number): Judged[] =>
    all.map((first) => ({ score: scoreOf(first), isWrong: !first.result.grade!.correct }));
  const signals = names.map((name) => ({
    name,
    drafts: judged((first) => peakOf({ signal: seriesIn(first, name)! }, name in first.series ? window : 1)),
    tokens: mean(all, ({ measured }) => readingCost(measured[name]?.readings))!,
  }));
  const wrong = among.filter((_, at) => !all[at]!.result.grade!.correct);
  const right = among.length - wrong.length;
  return {
    ...{ among, wrong, window },
    signals: [...signals, { name: LENGTH, drafts: judged(({ result }) => result.tokens), tokens: 0 }],
    fault:
      Math.min(wrong.length, right) < LEAST_DRAFTS
        ? `Comparing signals needs at least ${LEAST_DRAFTS} wrong drafts and ${LEAST_DRAFTS} right ones, and there are ${wrong.length} and ${right}. Run more questions.`
        : undefined,
  };
}

/** The scores of the wrong drafts, and of the right ones. */
export const sides = (drafts: Judged[]): [number[], number[]] =>
  [true, false].map((side) => drafts.filter(({ isWrong }) => isWrong === side).map(({ score }) => score)) as [
    number[],
    number[],
  ];

export function signalsTable({ id, study }: Summary, comparison?: SignalComparison): TableBody {
  const { among = [], wrong = [], window, signals = [], fault } = comparison ?? {};
  const [reference, length] = [signals[0], signals.at(-1)];
  const twoDigits = (value: number): string => value.toFixed(2);
  const figures = (drafts: Judged[]): Cell[] => [
    estimateCell({ ...auroc(...sides(drafts))!, questions: wrong }, { study: id }, twoDigits),
    ...[reference!, length!].map((other) =>
      other.drafts === drafts
        ? ABSENT
        : estimateCell(aurocDifference(sides(drafts), sides(other.drafts)), undefined, (value) =>
            signed(twoDigits(value)),
          ),
    ),
    estimateCell(riskArea(drafts)),
  ];
  return {
    id: 'signals',
    title: 'Signals: which tells a wrong draft',
    labels: ['Signal'],
    columns: ['AUROC', `vs ${reference?.name}`, 'vs length', 'Area under risk %', 'Signal’s tokens'],
    rows: signals.map(({ name, drafts, tokens }) => ({
      labels: [name],
      cells: [...(fault ? Array<Cell>(4).fill(ABSENT) : figures(drafts)), numberCell(tokens, 1)],
    })),
    among,
    notes: [
      ...mixedSignals(study).map(whyMixed),
      ...(fault
        ? [fault]
        : [
            `Each is a draft’s peak, over a window of ${window} for a signal of each token. ${wrong.length} of the ${among.length} drafts are not right.`,
            'An AUROC of 0.50 is chance, and higher is better. Its differences are paired, with 95% DeLong intervals.',
            `Risk is the share of wrong drafts among the surest. Its mean over all coverages is ${percent(wrong.length / among.length)}% by chance, and lower is better; brackets hold a 95% bootstrap interval.`,
            ...(signals.some(({ name }) => readsProbe(signalOf({ signal: name })))
              ? ['The probe has seen no draft that it scores.']
              : []),
          ]),
    ],
  };
}
