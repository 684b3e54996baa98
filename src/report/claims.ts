/** Up to three claims of the two papers, answered from one layer × α sweep that also runs `wait`. */
import { least, median } from 'd3-array';
import { peakOf } from '../utd/replay.ts';
import { crosses, tauForRate } from '../utd/threshold.ts';
import { roundTau } from './caption.ts';
import { type Claim, claimTable, overChance } from './claim-table.ts';
import { PAIRED_NOTE } from './method-tables.ts';
import {
  type ArmSummary,
  type FlipRate,
  type Metrics,
  metricsOf,
  steeredArms,
  type Summary,
} from './metrics.ts';
import { choose, difference, type Difference, finalScores, initialScores, splitQuestions } from './scores.ts';
import { differsFromZero, negated } from './stats/estimate.ts';
import { gainOverRandom } from './stats/paired.ts';
import {
  describeFlips,
  differenceCell,
  estimateCell,
  flipsNote,
  flipsOf,
  numberCell,
  pCell,
  percent,
  type Row,
  type TableBody,
} from './table.ts';
import { separation } from './uncertainty.ts';

const OUTCOMES = { changed: 'Changed', reflection: 'Fixed, of wrong', overReflection: 'Broken, of right' };
type Outcome = keyof typeof OUTCOMES;

interface Compared<Name extends Outcome> {
  steered: Metrics[Name];
  wait: Metrics[Name];
  gap?: Difference;
}

/** Steering against "Wait,", at the strength where both change as many answers. */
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
  const wait = arms.find(({ method }) => method.waits && !method.gated);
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

const FIRING_RATE = 0.4;

function uncertaintyClaim({ study, compared }: Summary, { results }: ArmSummary): Claim {
  const { window, signal } = study.header.settings;
  const [before, after] = [initialScores(results), finalScores(results)];
  const among = compared.filter((index) => before(index) !== undefined && study.drafts.has(index));
  const found = separation(study, among, window);
  // τ follows from the peaks and sees no grade, so every question can test it.
  const peaks = among.map((index) => peakOf(study.drafts.get(index)!, window));
  const known = peaks.map((peak) => (Number.isFinite(peak) ? peak : null));
  const tau = peaks.some(Number.isFinite) ? tauForRate(known, FIRING_RATE).tau : 0;
  const fired = peaks.map((peak) => crosses(peak, tau));
  const gains = among.map((index) => after(index)! - before(index)!);
  const cutOff = among.filter((index) => results.get(index)!.initial!.cutOff).length;
  return {
    name: 'Uncertainty',
    question: 'Does uncertainty tell when to think twice?',
    parts: [
      { name: `peak ${signal} − chance (AUROC)`, gain: found && overChance(found.peak), isAuroc: true },
      { name: `peak ${signal} − length (AUROC)`, gain: found?.difference, isAuroc: true },
      { name: 'UTD − firing at random', gain: gainOverRandom(gains, fired) },
    ],
    note:
      `w = ${window}, and τ = ${roundTau(tau)} fires on ${fired.filter(Boolean).length} of ${among.length} complete drafts. ` +
      `${cutOff} of them were cut off, and are tied in length.`,
  };
}

function steeringClaim({ steered, rates: { changed, reflection, overReflection } }: Match): Claim {
  const flips = (name: string, rate?: FlipRate): string =>
    rate ? ` ${name}: ${describeFlips(flipsOf(rate))}.` : '';
  const isVoid = changed.gap && differsFromZero(changed.gap);
  return {
    name: 'Steering',
    question: 'Does steering fix more and break fewer than “Wait,”?',
    parts: [
      { name: 'fixed: steering − “Wait,”', gain: reflection.gap },
      { name: 'broken: “Wait,” − steering', gain: overReflection.gap && negated(overReflection.gap) },
    ],
    isVoid,
    note:
      `${steered.name}, on the held-out half.` +
      flips('Fixed by steering', reflection.steered) +
      flips('By “Wait,”', reflection.wait) +
      flips('Broken by steering', overReflection.steered) +
      flips('By “Wait,”', overReflection.wait) +
      (isVoid ? ' It changed another share of answers than “Wait,” did, so the grid needs another α.' : ''),
  };
}

function controlsClaim(summary: Summary): Claim | undefined {
  const { study, measure, compared } = summary;
  const [tested = [], ...others] = steeredArms(summary);
  const controlsOf = ({ settings: { layer, alpha } }: ArmSummary): ArmSummary[] =>
    others.flat().filter(({ settings }) => settings.layer === layer && settings.alpha === alpha);
  const cells = tested.filter((arm) => controlsOf(arm).length > 0);
  const { choosing, heldOut } = splitQuestions(study, compared);
  const arm = choose(study, cells, ({ results }) => results, choosing);
  if (!arm) return undefined;
  const among = cells.length > 1 ? heldOut : compared;
  const cosine = median(arm.results.values(), ({ meanCosine }) => meanCosine);
  return {
    name: 'Controls',
    question: 'Does the real Δ do better than its controls?',
    parts: controlsOf(arm).map(({ settings, results }) => ({
      name: `${arm.settings.source} − ${settings.source}`,
      gain: difference(measure, among, finalScores(arm.results), finalScores(results)),
    })),
    note:
      `${arm.name}, on ${cells.length > 1 ? 'the held-out half, after the other chose it' : 'all questions'}.` +
      (cosine === undefined ? '' : ` Its Δ has a median cosine of ${cosine.toFixed(3)} with its mean.`),
  };
}

const TITLES = ['One claim', 'Two claims', 'Three claims'];

/** The first claim needs `always`, and the last needs controls. */
export function claimsTable(summary: Summary, match: Match): TableBody {
  const always = summary.arms.find(({ method }) => method.critiques && !method.gated);
  const claims = [always && uncertaintyClaim(summary, always), steeringClaim(match), controlsClaim(summary)]
    .filter((claim) => claim !== undefined)
    .map((claim, at) => ({ ...claim, name: `${at + 1}. ${claim.name}` }));
  return claimTable(TITLES[claims.length - 1]!, claims);
}
