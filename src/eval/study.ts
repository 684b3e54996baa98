/** What reports need of a log, as a plain value that grows record by record. Texts stay in the file. */
import { ownThinking } from '../core/thinking.ts';
import { leadingToAnswer } from '../core/votes.ts';
import { sum } from 'd3-array';
import { omit } from 'es-toolkit/object';
import { type BeliefSummary, curveOf, summarizeBelief } from '../belief/curve.ts';
import { UserError } from '../core/errors.ts';
import type { Question } from '../core/question.ts';
import {
  type Grade,
  isMeasuredBy,
  type Reading,
  seriesOf,
  signalNames,
  type Thinking,
  type Vote,
} from '../core/run.ts';
import type { Settings } from '../core/settings.ts';
import type { Place } from '../io/record-log-read.ts';
import { methodOf, writesFirst } from '../methods/table.ts';
import type { Draft, Gate, HaltingPoint } from '../utd/replay.ts';
import { readingKey, signalOf, type MeasuringSettings } from '../utd/signals.ts';
import {
  type Header,
  type LogRecord,
  type OutcomeRecord,
  recordSettings,
  type RunRecord,
  sweptMethod,
} from './format.ts';
import { firstSignalOf, type StoredOutcome } from './stored-outcome.ts';

export interface CountedVote extends Pick<Vote, 'group' | 'surprisal'> {
  correct?: boolean | null;
  tokens: number;
}

export interface Result {
  /** Why the run failed. */
  error?: string;
  grade?: Grade;
  /** Of the answer before any reflection. */
  initial?: Grade;
  tokens: number;
  /** Of those, the ones that a signal cost. */
  signalTokens?: number;
  fired: boolean;
  votes?: CountedVote[];
  /** Of each phase that has any. */
  thinking?: Thinking[];
  belief?: BeliefSummary;
  /** Of a trigger's Δ with its mean. */
  meanCosine?: number;
  /** The record behind it; `file` is an index into the study's files. */
  place: Place & { file: number };
}

/** Why a fixed or broken answer is one. Only where both texts state an answer has the model changed it. */
export function flipOf({ initial, grade }: Result): 'changedAnswer' | 'gaveNone' | 'forced' {
  const sources = [initial?.source, grade?.source];
  return sources.includes('missing') ? 'gaveNone' : sources.includes('forced') ? 'forced' : 'changedAnswer';
}

/** A question's answer from before any reflection, with every signal that is known of it. */
export interface FirstReply {
  /** As if it were the final one. Its place is that of a run that wrote it. */
  result: Result;
  /** The signals of each token, by name. */
  series: Record<string, number[]>;
  /** The others. A gate's own readings are in its run, and have no place of their own. */
  measured: Record<
    string,
    { readings: Reading[]; key: string; under?: MeasuringSettings; place?: Result['place'] }
  >;
  state?: { layer: number; place: Result['place'] };
}

/** Questions are known by their index in the plan. */
export interface Study {
  header: Header;
  files: string[];
  questions: Map<number, Question & { hash: string }>;
  /** By arm name. */
  results: Map<string, Map<number, Result>>;
  drafts: Map<number, Draft<Result>>;
  firsts: Map<number, FirstReply>;
  /** Set where `drafts` are replayed under another gate than the log's own. */
  gate?: Gate;
}

export function emptyStudy(header: Header): Study {
  const results = new Map(header.arms.map(({ name }) => [name, new Map<number, Result>()]));
  return { header, files: [], questions: new Map(), results, drafts: new Map(), firsts: new Map() };
}

function resultOf({ outcome }: OutcomeRecord, place: Result['place']): Result {
  const { phases, steering, grade, initialGrade, error, firedAt, signalTokens, votes } = outcome;
  const written = sum(phases, ({ tokens }) => tokens.count - (tokens.forced?.length ?? 0));
  const tokens = written + (steering?.chargedTokens ?? 0) + (signalTokens ?? 0);
  const thinking = phases.flatMap((phase) =>
    phase.thinking ? ownThinking(phase.thinking, phase.tokens.forced) : [],
  );
  const belief = summarizeBelief(
    curveOf(
      leadingToAnswer(outcome).map(({ tokens, ...phase }) => ({
        ...phase,
        tokens: { length: tokens.count },
      })),
    ),
  );
  return {
    error: error?.message,
    grade,
    initial: initialGrade,
    tokens,
    fired: firedAt !== null,
    ...(thinking.length > 0 && { thinking }),
    ...(belief && { belief }),
    ...(steering?.meanCosine !== undefined && { meanCosine: steering.meanCosine }),
    ...(signalTokens && { signalTokens }),
    ...(votes && {
      votes: votes.map(({ phase, group, surprisal, grade }) => ({
        ...{ group, surprisal, correct: grade?.correct },
        tokens: phases[phase]?.tokens.count ?? 0,
      })),
    }),
    place,
  };
}

/** A run's first phase as a result of its own, if the run holds all of it. */
function unfiredOf({ phases: [first], ghost }: StoredOutcome, result: Result): Result | undefined {
  if (!first || result.error !== undefined || (first.end === 'halted' && !ghost)) return undefined;
  const tokens = first.tokens.count + (ghost?.tokens.count ?? 0);
  return { ...omit(result, ['signalTokens', 'votes']), grade: result.initial, tokens, fired: false };
}

/** A signal at each of its tokens. Undefined where it is not known. */
export function seriesIn({ result, series, measured }: FirstReply, signal: string): number[] | undefined {
  if (Object.hasOwn(series, signal)) return series[signal];
  return Object.hasOwn(measured, signal) ? seriesOf(measured[signal]!.readings, result.tokens) : undefined;
}

/** A log without text keeps the signals in one of the runs that wrote the answer. */
function addFirst(
  { header, firsts }: Study,
  { index, outcome }: RunRecord,
  settings: Settings,
  unfired: Result,
): void {
  const [phase] = outcome.phases;
  if (!firsts.has(index)) {
    const series = signalNames(phase!.tokens)
      .filter((name) => isMeasuredBy(header.model, name))
      .map((name) => [name, firstSignalOf(outcome, name)] as const)
      .filter(([, values]) => values.length === unfired.tokens);
    if (series.length > 0)
      firsts.set(index, { result: unfired, series: Object.fromEntries(series), measured: {} });
  }
  const readings = (outcome.ghost ?? phase!).readings?.[settings.signal];
  const first = firsts.get(index);
  if (first && readings) first.measured[settings.signal] = { readings, key: readingKey(settings) };
}

function draftOf({ header, firsts }: Study, { index, outcome }: RunRecord, unfired: Result): Draft<Result> {
  const [first, { signal }] = [firsts.get(index), header.settings];
  const unread = (): number[] =>
    signalOf(header.settings).readAt ? seriesOf([], unfired.tokens) : firstSignalOf(outcome, signal);
  return { signal: (first && seriesIn(first, signal)) ?? unread(), unfired, critiques: new Map() };
}

/** A draft that is halted at its last token is complete, and has the critique of a complete one. */
export function haltingPointOf({ phases: [first] }: StoredOutcome, draft: Draft): HaltingPoint {
  return first && first.tokens.count !== draft.signal.length ? first.tokens.count - 1 : 'end';
}

function addRun(study: Study, record: RunRecord, result: Result): void {
  const { header } = study;
  const results = study.results.get(record.arm);
  if (!results) throw new UserError('damaged-file', `"${record.arm}" is not among the log's methods.`);
  if (results.has(record.index)) return;
  results.set(record.index, result);

  const settings = recordSettings(header, record);
  const method = methodOf(settings);
  const { drafts, gated } = method;
  const isDraft = drafts || (writesFirst(method) && settings.protocol === 'prompted');
  const unfired = isDraft ? unfiredOf(record.outcome, result) : undefined;
  if (unfired) addFirst(study, record, settings, unfired);
  if (!drafts) return;
  if (!gated) result.fired = true;
  const draft = study.drafts.get(record.index) ?? (unfired && draftOf(study, record, unfired));
  if (!draft) return;
  study.drafts.set(record.index, draft);
  const at = haltingPointOf(record.outcome, draft);
  const swept = sweptMethod(header);
  const isReplayed = [swept, methodOf(settings, swept).ungated].includes(settings.method);
  if (isReplayed && result.fired && !draft.critiques.has(at)) draft.critiques.set(at, result);
}

/** A question's runs, then the critiques that no run made. */
export function resultsOf({ results, drafts }: Study, index: number): Result[] {
  const runs = [...results.values()].flatMap((byQuestion) => byQuestion.get(index) ?? []);
  return [...new Set([...runs, ...(drafts.get(index)?.critiques.values() ?? [])])];
}

/** The records of what was measured on a question's first answer. */
export function measurementsOf({ firsts }: Study, index: number): Result['place'][] {
  const { measured = {}, state } = firsts.get(index) ?? {};
  return [state, ...Object.values(measured)].flatMap((each) => each?.place ?? []);
}

/** A later measurement takes the place of an earlier one. */
function addMeasurement(
  study: Study,
  record: Extract<LogRecord, { type: 'signal' | 'state' }>,
  place: Result['place'],
): void {
  const [first, draft] = [study.firsts.get(record.index), study.drafts.get(record.index)];
  if (!first) throw new UserError('damaged-file', `the first answer of question ${record.index} is missing.`);
  if (record.type === 'state') return void (first.state = { layer: record.layer, place });
  const { signal, readings, key, under } = record;
  first.measured = { ...first.measured, [signal]: { readings, key, under, place } };
  if (draft && signal === study.header.settings.signal) draft.signal = seriesIn(first, signal)!;
}

/** Where logs overlap, the first record of a run counts. */
export function addRecord(study: Study, record: LogRecord, place: Result['place']): void {
  const { index } = record;
  if (record.type === 'question') {
    if (index >= study.header.dataset.questions) {
      throw new UserError('damaged-file', `question ${index} is not among those planned.`);
    }
    study.questions.set(index, { ...record.question, hash: record.hash });
    return;
  }
  if (!study.questions.has(index)) throw new UserError('damaged-file', `question ${index} is missing.`);
  if (!('outcome' in record)) return addMeasurement(study, record, place);
  const result = resultOf(record, place);
  if (record.type === 'run') return addRun(study, record, result);
  const critiques = study.drafts.get(index)?.critiques;
  if (!critiques) throw new UserError('damaged-file', `the draft of question ${index} is missing.`);
  if (!critiques.has(record.at)) critiques.set(record.at, result);
}
