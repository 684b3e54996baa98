/** What reports need of a log, as a plain value that grows record by record. Texts stay in the file. */
import { type BeliefSummary, curveOf, summarizeBelief } from '../belief/curve.ts';
import { UserError } from '../core/errors.ts';
import type { Question } from '../core/question.ts';
import type { Grade, Thinking } from '../core/run.ts';
import type { Place } from '../io/record-log-read.ts';
import { methodOf } from '../methods/table.ts';
import type { Draft, HaltingPoint } from '../utd/replay.ts';
import {
  type Header,
  type LogRecord,
  type OutcomeRecord,
  recordSettings,
  type RunRecord,
  sweptMethod,
} from './format.ts';
import { firstSignalOf, type StoredOutcome } from './stored-outcome.ts';

export interface Result {
  /** Why the run failed. */
  error?: string;
  grade?: Grade;
  /** Of the answer before any reflection. */
  initial?: Grade;
  tokens: number;
  fired: boolean;
  /** Of each phase that has any. */
  thinking?: Thinking[];
  belief?: BeliefSummary;
  /** The record behind it; `file` is an index into the study's files. */
  place: Place & { file: number };
}

/** Why a fixed or broken answer is one. Only where both texts state an answer has the model changed it. */
export function flipOf({ initial, grade }: Result): 'changedAnswer' | 'gaveNone' | 'forced' {
  const sources = [initial?.source, grade?.source];
  return sources.includes('missing') ? 'gaveNone' : sources.includes('forced') ? 'forced' : 'changedAnswer';
}

/** Questions are known by their index in the plan. */
export interface Study {
  header: Header;
  files: string[];
  questions: Map<number, Question & { hash: string }>;
  /** By arm name. */
  results: Map<string, Map<number, Result>>;
  drafts: Map<number, Draft<Result>>;
}

export function emptyStudy(header: Header): Study {
  const results = new Map(header.arms.map(({ name }) => [name, new Map<number, Result>()]));
  return { header, files: [], questions: new Map(), results, drafts: new Map() };
}

function resultOf({ outcome }: OutcomeRecord, place: Result['place']): Result {
  const { phases, steering, grade, initialGrade, error, firedAt } = outcome;
  const tokens = phases.reduce((sum, phase) => sum + phase.tokens.count, steering?.chargedTokens ?? 0);
  const thinking = phases.flatMap((phase) => phase.thinking ?? []);
  const belief = summarizeBelief(
    curveOf(phases.map(({ tokens, ...phase }) => ({ ...phase, tokens: { length: tokens.count } }))),
  );
  return {
    error: error?.message,
    grade,
    initial: initialGrade,
    tokens,
    fired: firedAt !== null,
    ...(thinking.length > 0 && { thinking }),
    ...(belief && { belief }),
    place,
  };
}

function draftOf({ header }: Study, { outcome }: OutcomeRecord, result: Result): Draft<Result> | undefined {
  const [first] = outcome.phases;
  if (!first || result.error !== undefined || (first.end === 'halted' && !outcome.ghost)) return undefined;
  const signal = firstSignalOf(outcome, header.settings.signal);
  const unfired = { ...result, grade: result.initial, tokens: signal.length, fired: false };
  return { signal, unfired, critiques: new Map() };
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
  const { drafts, gated } = methodOf(settings);
  if (!drafts) return;
  if (!gated) result.fired = true;
  const draft = study.drafts.get(record.index) ?? draftOf(study, record, result);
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
  const result = resultOf(record, place);
  if (record.type === 'run') return addRun(study, record, result);
  const critiques = study.drafts.get(index)?.critiques;
  if (!critiques) throw new UserError('damaged-file', `the draft of question ${index} is missing.`);
  if (!critiques.has(record.at)) critiques.set(record.at, result);
}
