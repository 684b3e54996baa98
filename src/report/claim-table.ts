/** Claims as rows of gains, each with the verdict that docs/protocol.md gives it. */
import {
  type Gain,
  jointVerdict,
  LEAST_QUESTIONS,
  someVerdict,
  verdictAbove,
  verdictOn,
} from './stats/estimate.ts';
import {
  ABSENT,
  differenceCell,
  estimateCell,
  numberCell,
  pCell,
  type Row,
  signed,
  type TableBody,
} from './table.ts';

export interface Comparison {
  name: string;
  gain?: Gain;
  isAuroc?: boolean;
  /** What the gain is claimed to be above, where that is not 0. */
  bound?: number;
}

export interface Claim {
  name: string;
  question: string;
  parts: Comparison[];
  note: string;
  /** It holds if some part does, and so needs a smaller p. Other claims need all of their parts. */
  needsOne?: boolean;
  /** The comparison is not the one that the claim is about, so nothing follows from it. */
  isVoid?: boolean;
}

export const overChance = ({ value, low, high, n }: Gain): Gain => ({
  value: value - 0.5,
  low: low - 0.5,
  high: high - 0.5,
  n,
});

function rowsOf({ name, parts, needsOne, isVoid }: Claim): Row[] {
  const gains = parts.map(({ gain }) => (isVoid ? undefined : gain));
  const verdicts = parts.map(({ bound }, at) =>
    bound === undefined ? verdictOn(gains[at]) : verdictAbove(bound, gains[at]),
  );
  const threeDigits = (value: number): string => signed(value.toFixed(3));
  const whole = needsOne ? ['some part', someVerdict(gains)] : ['all parts', jointVerdict(verdicts)];
  return [
    { labels: [name, ...whole], cells: [ABSENT, ABSENT, ABSENT] },
    ...parts.map(({ name: part, gain, isAuroc }, at) => ({
      labels: [name, part, verdicts[at]!],
      cells: [
        numberCell(gain?.n ?? 0, 0),
        isAuroc ? estimateCell(gain, undefined, threeDigits) : differenceCell(gain),
        pCell(gain?.p),
      ],
    })),
  ];
}

function ruleAboveZero(claims: readonly Claim[]): string {
  const needs = claims.some(({ needsOne }) => needsOne)
    ? 'A claim about some of k parts needs one with p below 0.05 ÷ k; the parts’ own verdicts are not corrected.'
    : 'A claim needs all of its gains to be above 0.';
  return (
    'Gains are in points unless they are of AUROC, with 95% intervals and two-sided p. Supported: the ' +
    'interval is above 0, with p below 0.05. Not supported: it is below 0 likewise, or ends below 5 points ' +
    `(0.05 of AUROC) on at least ${LEAST_QUESTIONS} questions. ${needs}`
  );
}

/** The first note is the rule. */
export function claimTable(title: string, claims: readonly Claim[], rule = ruleAboveZero(claims)): TableBody {
  return {
    id: 'claims',
    title,
    labels: ['Claim', 'Comparison', 'Verdict'],
    columns: ['Questions', 'Gain', 'p'],
    rows: claims.flatMap(rowsOf),
    notes: [rule, ...claims.map(({ note }, at) => `${at + 1}: ${note}`)],
    claimCards: claims.map(({ question, note }) => ({ question, note })),
  };
}
