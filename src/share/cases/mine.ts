/** Finds the runs in logs that show something, and makes cases of them. No text is changed. */
import { group } from 'd3-array';
import { UserError } from '../../core/errors.ts';
import { fingerprint } from '../../core/hash.ts';
import { describeLayers } from '../../core/layers.ts';
import { modelKey } from '../../core/model-info.ts';
import type { Question } from '../../core/question.ts';
import { type Grade, TOKEN_SIGNALS, verdictOf } from '../../core/run.ts';
import { gradingOf, type Settings, sharedSettings } from '../../core/settings.ts';
import { armSettings } from '../../eval/format.ts';
import { type OpenedStudy, readRun } from '../../eval/read.ts';
import type { Result } from '../../eval/study.ts';
import { type MethodInfo, methodOf } from '../../methods/table.ts';
import { peakMean } from '../../utd/threshold.ts';
import { MAX_SNAPSHOT_RUNS, snapshotOf } from '../snapshot.ts';
import { type Case, CASE_KINDS, type CaseKind, KIND_INFO } from './case.ts';

export const DEFAULT_CASES_PER_KIND = 2;

/** A graded run of a log. */
interface Entry {
  log: OpenedStudy;
  index: number;
  question: Question;
  settings: Settings;
  method: MethodInfo;
  result: Result;
  /** Equal for runs that can stand side by side: one model, question and set of prompts. */
  subject: string;
  /** Equal for the cells of one layer × α grid. */
  series: string;
}

/** A case that was chosen by reading it. */
export interface CasePick extends Partial<{ layer: number; alpha: number; title: string; note: string }> {
  kind: CaseKind;
  /** The question's id. */
  question: string;
}

export interface Mined {
  cases: Case[];
  tally: { kind: CaseKind; runs: number; matches: number }[];
}

/** A run that several logs hold counts once. */
function entriesOf(logs: readonly OpenedStudy[]): Entry[] {
  const entries = new Map<string, Entry>();
  const models = logs.map(({ study }) => study.header.model);
  for (const log of logs) {
    const { header, results, questions, files } = log.study;
    if (header.withoutText) throw new UserError('bad-input', `${files[0]} was saved without its texts.`);
    for (const arm of header.arms) {
      const settings = armSettings(header.settings, arm);
      const { source, pool, positions, layer, layers, alpha, signal, window, tau, halt } = settings;
      const method = methodOf(settings);
      const { gated, steers } = method;
      const setUp = fingerprint([
        modelKey(header.model, models),
        sharedSettings(settings),
        gradingOf(settings),
      ]);
      const variant = fingerprint([
        arm.method,
        steers && [source, pool, positions, layers, header.inputs],
        gated && [signal, window, tau, halt],
      ]);
      for (const [index, result] of results.get(arm.name)!) {
        if (typeof result.grade?.correct !== 'boolean') continue;
        const question = questions.get(index)!;
        const subject = setUp + question.hash;
        const series = subject + variant;
        const key = steers ? `${series} ${layer} ${alpha}` : series;
        if (!entries.has(key))
          entries.set(key, { log, index, question, settings, method, result, subject, series });
      }
    }
  }
  return [...entries.values()];
}

/** What a kind asks of a run besides its `KindInfo`, and how it ranks and describes one. */
interface Rules {
  /** Whether the run holds what the kind is told by. */
  isReadable?(result: Result): boolean;
  isShown?(result: Result): boolean;
  /** Lowest for the run that shows the kind best. The flaws of its texts are added to `flaws`. */
  rank(entry: Entry): [flaws: number, size: number];
  sentence(entry: Entry): string;
}

function verdictIn(question: Question, { answer, correct, source }: Grade): string {
  const text = typeof answer === 'number' ? question.choices[answer] : answer;
  const said = text && question.kind !== 'code' ? ` (${text.slice(0, 80)})` : '';
  return `${correct ? 'right' : 'wrong'}${source === 'forced' ? ' if forced' : ''}${said}`;
}

/** The mildest cause shows a changed answer best. */
const CHANGED: Rules = {
  rank: ({ method, settings: { alpha }, result }) =>
    method.steers ? [alpha < 0 ? 3 : 0, Math.abs(alpha)] : [0, result.tokens],
  sentence({ question, settings, method, result }) {
    const cause = method.steers
      ? `With α = ${settings.alpha} at ${describeLayers(settings)}`
      : `After ${method.waits ? '“Wait,”' : 'a review'}`;
    return `The first answer is ${verdictIn(question, result.initial!)}. ${cause} it is ${verdictIn(question, result.grade!)}.`;
  },
};

function peakOf({ log, index, settings }: Entry): number {
  return peakMean(log.study.drafts.get(index)?.signal ?? [], settings.window) ?? 0;
}

const MISSED: Rules = {
  rank: (entry) => [0, peakOf(entry)],
  sentence(entry) {
    const { question, settings, result } = entry;
    return `The answer is ${verdictIn(question, result.grade!)}, yet the mean ${settings.signal} peaks at ${peakOf(entry).toFixed(2)}, and τ is ${settings.tau}.`;
  },
};

/** The most of its thinking that may come before an answer that is settled early. */
const SETTLED_WITHIN = 0.25;

const thinkingTokens = ({ thinking }: Result): number => thinking?.[0]?.tokens ?? 0;

const SETTLED: Rules = {
  isReadable: (result) => !!result.belief && thinkingTokens(result) > 0,
  isShown(result) {
    const { settledAt = Infinity, endsRight = false } = result.belief!;
    return endsRight && settledAt <= SETTLED_WITHIN * thinkingTokens(result);
  },
  rank: ({ result }) => [0, result.belief!.settledAt! - thinkingTokens(result)],
  sentence: ({ question, result }) =>
    `The answer is ${verdictIn(question, result.grade!)}, and leads for good from token ${result.belief!.settledAt}. The thinking takes ${thinkingTokens(result)}.`,
};

const OWN_RULES: Partial<Record<CaseKind, Rules>> = { 'utd-misses': MISSED, 'settles-early': SETTLED };
const rulesOf = (kind: CaseKind): Rules => OWN_RULES[kind] ?? CHANGED;

/** Whether a run could have been of a kind. α = 0 steers nothing, and could show nothing. */
function isCandidate({ method, settings, result }: Entry, kind: CaseKind): boolean {
  if (rulesOf(kind).isReadable?.(result) === false) return false;
  return !!KIND_INFO[kind].fits(method) && (!method.steers || settings.alpha !== 0);
}

function isOfKind({ method, result }: Entry, kind: CaseKind): boolean {
  if (rulesOf(kind).isShown?.(result) === false) return false;
  const { before, after, fired } = KIND_INFO[kind];
  const gateFits = !method.gated || result.fired === fired;
  return gateFits && verdictOf(result.initial) === before && verdictOf(result.grade) === after;
}

/** Whole texts that state their answers go first. */
function rankOf(entry: Entry, kind: CaseKind): ReturnType<Rules['rank']> {
  const flawsOf = ({ source, looping, cutOff }: Grade): number =>
    (looping ? 4 : 0) + { parsed: 0, judged: 1, forced: 8, missing: 8 }[source] + (cutOff ? 1 : 0);
  const [flaws, size] = rulesOf(kind).rank(entry);
  return [flaws + flawsOf(entry.result.grade!) + flawsOf(entry.result.initial!), size];
}

/** The run itself; for a steered one, its whole grid and the unsteered answer too. */
function companyOf(entry: Entry, entries: readonly Entry[]): Entry[] {
  if (!entry.method.steers) return [entry];
  const grid = entries.filter((other) => other !== entry && other.series === entry.series);
  const plain = entries.filter(({ subject, method }) => subject === entry.subject && method.baseline);
  return [entry, ...plain, ...grid].slice(0, MAX_SNAPSHOT_RUNS);
}

function choose(
  matches: Entry[],
  kind: CaseKind,
  perKind: number,
  picks?: readonly CasePick[],
): [Entry, CasePick?][] {
  const ranked = matches
    .map((entry) => ({ entry, rank: rankOf(entry, kind) }))
    .sort((a, b) => a.rank[0] - b.rank[0] || a.rank[1] - b.rank[1])
    .map(({ entry }) => entry);
  if (!picks)
    return [...group(ranked, ({ subject }) => subject).values()].slice(0, perKind).map(([best]) => [best!]);
  return picks
    .filter((pick) => pick.kind === kind)
    .map((pick) => {
      const found = ranked.find(
        ({ question, settings: { layer, alpha } }) =>
          question.id === pick.question && (pick.layer ?? layer) === layer && (pick.alpha ?? alpha) === alpha,
      );
      if (found) return [found, pick];
      throw new UserError(
        'bad-input',
        `These logs hold no ${kind} run that fits the pick "${pick.question}".`,
      );
    });
}

/** The best cases of each kind, one for a question; or, with `picks`, just those. */
export async function mineCases(
  logs: readonly OpenedStudy[],
  { perKind = DEFAULT_CASES_PER_KIND, picks }: { perKind?: number; picks?: readonly CasePick[] } = {},
): Promise<Mined> {
  const entries = entriesOf(logs);
  const { cases, tally }: Mined = { cases: [], tally: [] };
  for (const kind of CASE_KINDS) {
    const { label } = KIND_INFO[kind];
    const pool = entries.filter((entry) => isCandidate(entry, kind));
    const matches = pool.filter((entry) => isOfKind(entry, kind));
    const counts = { kind, runs: pool.length, matches: matches.length };
    if (pool.length > 0) tally.push(counts);
    const questions = new Set(pool.map(({ question }) => question.question)).size;
    for (const [entry, pick] of choose(matches, kind, perKind, picks)) {
      const runs = await Promise.all(
        companyOf(entry, entries).map(({ log, result }) => readRun(log, result)),
      );
      const { model, question, settings } = runs[0]!;
      cases.push({
        title: pick?.title ?? label,
        note: pick?.note ?? rulesOf(kind).sentence(entry),
        mined: { ...counts, questions },
        snapshot: snapshotOf({
          model,
          question,
          settings,
          runs,
          signals: [...new Set([...TOKEN_SIGNALS, settings.signal])],
        }),
      });
    }
  }
  return { cases, tally };
}
