/** Questions 1 and 2 of docs/protocol.md, answered from a log of second thoughts whose signals were measured. */
import { descending, greatest, max, mean, sort } from 'd3-array';
import { replayDrafts } from '../utd/replay.ts';
import { type Claim, claimTable, type Comparison, overChance } from './claim-table.ts';
import { chooseGates, type GateChoice, gateGain, secondThoughtOf } from './gates.ts';
import type { Summary } from './metrics.ts';
import { scoreOf } from './scores.ts';
import { LENGTH, sides, type SignalComparison } from './signals.ts';
import { auroc, aurocDifference, type Gain, normalP } from './stats/estimate.ts';
import { gainOverRandom } from './stats/paired.ts';
import { percent, type TableBody } from './table.ts';

/** Without a budget of the user's, a gate may cost this many times what the drafts do. */
const DRAFTS_IN_BUDGET = 2;

const bestFirst = (parts: Comparison[]): Comparison[] =>
  sort(parts, (a, b) => descending(a.gain?.value, b.gain?.value));

function signalClaims({ signals, among, wrong }: SignalComparison): Claim[] {
  const scored = signals
    .filter(({ name }) => name !== LENGTH)
    .map(({ name, drafts }) => ({ name, scores: sides(drafts), area: auroc(...sides(drafts))! }));
  const [reference, ...others] = scored as [(typeof scored)[number], ...typeof scored];
  const best = greatest(scored, ({ area }) => area.value)!;
  return [
    {
      name: '1. Uncertainty',
      question: `Does ${reference.name} tell a wrong draft from a right one?`,
      parts: [
        { name: `${reference.name} − chance (AUROC)`, gain: overChance(reference.area), isAuroc: true },
      ],
      note: `${wrong.length} of the ${among.length} drafts are not right.`,
    },
    {
      name: '2. Signals',
      question: `Does any signal do that better than ${reference.name}?`,
      parts: bestFirst(
        others.map(({ name, scores }) => {
          const gain = aurocDifference(scores, reference.scores)!;
          return {
            name: `${name} − ${reference.name} (AUROC)`,
            gain: { ...gain, p: normalP(gain) },
            isAuroc: true,
          };
        }),
      ),
      needsOne: true,
      note: `The highest AUROC is ${best.area.value.toFixed(2)}, of ${best.name}.`,
    },
  ];
}

/** On the held-out half: what the second thought adds to each draft's score, and whether the gate fires. */
function firings({ study, heldOut, chosen }: GateChoice): { gains: number[]; fired: boolean[] } {
  const { results } = replayDrafts(study, chosen!.threshold, heldOut);
  const graded = heldOut.filter((index) => scoreOf(results.get(index)!.grade) !== undefined);
  const gains = graded.map((index) => {
    const { unfired, critiques } = study.drafts.get(index)!;
    return scoreOf(critiques.get('end')!.grade)! - scoreOf(unfired.grade)!;
  });
  return { gains, fired: graded.map((index) => Boolean(results.get(index)!.fired)) };
}

/** The lead over random firing of a gate that fires just where the gain is above the mean. */
function perfectLead(gains: readonly number[]): number | undefined {
  const average = mean(gains)!;
  return mean(gains, (gain) => Math.max(0, gain - average));
}

function gateClaims(summary: Summary, budget: number): Claim[] {
  const all = chooseGates(summary, budget);
  const gates = all.filter(({ chosen }) => chosen);
  if (gates.length === 0) return [];
  const replayed = gates.map((gate) => ({ ...gate, ...firings(gate) }));
  const parts = (gainOf: (gate: (typeof replayed)[number]) => Gain | undefined): Comparison[] =>
    bestFirst(
      replayed.map((gate) => ({
        name: `${secondThoughtOf(gate.study, gate.method)} on ${gate.signal}`,
        gain: gainOf(gate),
      })),
    );
  return [
    {
      name: '3. Second thoughts',
      question: `Within ${budget} tokens, does any gate beat the draft?`,
      parts: parts((gate) => gateGain(summary.measure, gate)),
      needsOne: true,
      note: `${gates.length} of ${all.length} gates have a τ within that budget on the choosing half. The gains are of the held-out half.`,
    },
    {
      name: '4. Gates',
      question: 'Does any gate beat firing at random?',
      parts: parts(({ gains, fired }) => gainOverRandom(gains, fired)),
      needsOne: true,
      note:
        'The same gates, each against as many second thoughts on questions picked blindly. ' +
        `One that knew the grades would lead by at most ${percent(max(replayed, ({ gains }) => perfectLead(gains)) ?? 0)} points.`,
    },
  ];
}

export function gateClaimsTable(
  summary: Summary,
  comparison?: SignalComparison,
  budget?: number,
): TableBody | undefined {
  if (!comparison || comparison.fault) return undefined;
  const firsts = comparison.among.map((index) => summary.study.firsts.get(index)!);
  if (Object.keys(firsts[0]!.measured).length === 0) return undefined;
  const tokens = budget ?? Math.round(DRAFTS_IN_BUDGET * mean(firsts, ({ result }) => result.tokens)!);
  return claimTable('Verdicts', [...signalClaims(comparison), ...gateClaims(summary, tokens)]);
}
