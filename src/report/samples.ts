/** What k samples of a question give: any right one, or the winner of their vote. */
import { mean, range, sum } from 'd3-array';
import { seededRandom, shuffled } from '../core/random.ts';
import { winnerOf } from '../core/votes.ts';
import type { CountedVote } from '../eval/study.ts';
import { type ArmSummary, graded, type Summary } from './metrics.ts';
import { type Estimate, wilson } from './stats/estimate.ts';
import { estimateCell, numberCell, type TableBody } from './table.ts';

const MOST_SUBSETS = 256;

const subsetCount = (n: number, k: number): number =>
  range(k).reduce((count, at) => (count * (n - at)) / (at + 1), 1);

const allSubsets = (n: number, k: number): number[][] =>
  k === 0 ? [[]] : range(k - 1, n).flatMap((last) => allSubsets(last, k - 1).map((rest) => [...rest, last]));

/** Every way to pick k of n, or a seeded sample of them. */
function subsetsOf(n: number, k: number): number[][] {
  if (subsetCount(n, k) <= MOST_SUBSETS) return allSubsets(n, k);
  const random = seededRandom('subsets', n, k);
  return range(MOST_SUBSETS).map(() => shuffled(range(n), random).slice(0, k));
}

/** The chance that k of these samples, picked at random, hold a right one. */
const passAt = (votes: CountedVote[], k: number): number =>
  1 -
  Math.max(0, subsetCount(votes.length - sum(votes, ({ correct }) => Number(correct)), k)) /
    subsetCount(votes.length, k);

export interface AtK {
  k: number;
  pass: Estimate;
  majority: Estimate;
  tokens: number;
}

const votingArm = ({ arms }: Summary): ArmSummary | undefined =>
  arms.find(({ method }) => method.votes && !method.gated);

/** At 1, 2, 4, … and all samples. A question is one observation, whose variance is at most that of a right or wrong. */
export function atEachK(summary: Summary, among = summary.compared): AtK[] {
  const arm = votingArm(summary);
  const all = graded(summary, among).flatMap((index) =>
    [arm?.results.get(index)!.votes].filter((votes) => votes !== undefined),
  );
  const n = all[0]?.length ?? 0;
  const overQuestions = (score: (votes: CountedVote[]) => number): Estimate =>
    wilson(sum(all, score), all.length)!;
  return range(1, n + 1)
    .filter((k) => k === n || Number.isInteger(Math.log2(k)))
    .map((k) => {
      const subsets = subsetsOf(n, k);
      return {
        k,
        pass: overQuestions((votes) => passAt(votes, k)),
        majority: overQuestions((votes) =>
          mean(subsets, (subset) => Number(winnerOf(subset.map((at) => votes[at]!)).correct))!,
        ),
        tokens: k * mean(all.flat(), ({ tokens }) => tokens)!,
      };
    });
}

export function samplesTable(summary: Summary): TableBody {
  return {
    id: 'samples',
    title: 'pass@k and majority@k',
    labels: ['k'],
    columns: ['pass@k %', 'majority@k %', 'Tokens'],
    rows: atEachK(summary).map(({ k, pass, majority, tokens }) => ({
      labels: [String(k)],
      cells: [estimateCell(pass), estimateCell(majority), numberCell(tokens, 1)],
    })),
    notes: [
      'Each is a mean over the ways to pick k of a question’s samples. pass@k needs the key to find the right one, and a vote does not.',
      'Brackets hold 95% Wilson intervals whose n is the number of questions, however many samples each has.',
    ],
  };
}
