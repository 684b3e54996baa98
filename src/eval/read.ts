/** Reads logs, and decides which are parts of one study and which stand side by side. */
import type { z } from 'zod';
import { UserError } from '../core/errors.ts';
import { fingerprint } from '../core/hash.ts';
import { questionSchema } from '../core/question.ts';
import { type Run, RUN_VERSION } from '../core/run.ts';
import { describeDifferences, differences } from '../io/record-log.ts';
import { readLog, readRecord } from '../io/record-log-read.ts';
import type { ByteSource } from '../io/source.ts';
import { withPluginsInUse } from '../methods/settings.ts';
import { EVAL_LOG, type Header, jobIdentity, recordSettings } from './format.ts';
import { restoreOutcome } from './stored-outcome.ts';
import { addRecord, emptyStudy, measurementsOf, type Result, type Study } from './study.ts';

/** A study, and the files that its results' places point into. */
export interface OpenedStudy {
  study: Study;
  sources: ByteSource[];
}

/** Shards look for their fellows among like logs first, so that two sharded runs of one job don't mix. */
const LIKENESSES: ((header: Header) => unknown[])[] = [
  ({ label, model }) => [label, model.backend],
  ({ label }) => [label],
  () => [],
];

const lacksShards = ({ header, questions }: Study): boolean =>
  header.shard !== undefined && questions.size < header.dataset.questions;

const shareQuestions = (first: Study, second: Study): boolean =>
  [...first.questions.keys()].some((index) => second.questions.has(index));

/** The runs that both studies hold. */
function sharedRuns(first: Study, second: Study): [Result, Result][] {
  return [...first.results].flatMap(([arm, results]) =>
    [...results].flatMap(([index, result]): [Result, Result][] => {
      const twin = second.results.get(arm)!.get(index);
      return twin ? [[result, twin]] : [];
    }),
  );
}

/** A copy without text has hashes for its answers, so runs are compared by what tables count. */
const figuresOf = ({ error, tokens, fired, grade, initial }: Result): string =>
  JSON.stringify([
    error,
    tokens,
    fired,
    ...[grade, initial].map((each) => [each?.correct, each?.source, each?.toxicity]),
  ]);

function areOneStudy(first: Study, second: Study): boolean {
  if (!shareQuestions(first, second)) return true;
  const [a, b] = [first.header, second.header];
  const areAlike = a.label === b.label && a.model.backend === b.model.backend;
  // A merged log has the label and backend of its first shard only.
  const isShardOfMerged = (!a.shard && lacksShards(second)) || (!b.shard && lacksShards(first));
  return (
    (areAlike || isShardOfMerged) &&
    sharedRuns(first, second).every(([run, twin]) => figuresOf(run) === figuresOf(twin))
  );
}

/** What a merge hides from the report. */
function mergeNotes(kept: Study, added: Study): string[] {
  const [a, b] = [kept.files[0], added.files[0]];
  const repeats = sharedRuns(kept, added).length;
  const origin = ({ header }: Study): object => ({ label: header.label, backend: header.model.backend });
  const found = differences(origin(kept), origin(added));
  const notes = [];
  if (repeats > 0) notes.push(`${b} repeats ${repeats} runs of ${a}, which count once.`);
  if (found.length > 0)
    notes.push(
      `${b} is reported as part of ${a}, though ${describeDifferences(found, [`in ${a}`, `in ${b}`])}.`,
    );
  return notes;
}

function addMissing<Key, Value>(kept: Map<Key, Value>, added: ReadonlyMap<Key, Value>): void {
  for (const [key, value] of added) if (!kept.has(key)) kept.set(key, value);
}

function merge({ study, sources }: OpenedStudy, added: OpenedStudy): void {
  const { header, files, questions, results, drafts, firsts } = added.study;
  const critiques = [...drafts.values()].map((draft) => draft.critiques);
  const places = [...results.values(), ...critiques].flatMap((runs) =>
    [...runs.values()].map((run) => run.place),
  );
  const measurements = [...firsts.keys()].flatMap((index) => measurementsOf(added.study, index));
  for (const place of new Set([...places, ...measurements])) place.file += sources.length;
  sources.push(...added.sources);
  study.files.push(...files);
  study.header.withoutText ||= header.withoutText;
  if (!header.shard) study.header.shard = undefined;
  addMissing(study.questions, questions);
  for (const [arm, runs] of results) addMissing(study.results.get(arm)!, runs);
  addMissing(study.drafts, drafts);
  for (const [index, first] of firsts) {
    const kept = study.firsts.get(index);
    study.firsts.set(index, { ...first, ...kept, measured: { ...first.measured, ...kept?.measured } });
  }
  for (const [index, draft] of drafts) addMissing(study.drafts.get(index)!.critiques, draft.critiques);
}

/** Shards that would complete each other, but for a difference, are a mistake and not two studies. */
function refuseMismatchedShards(studies: readonly Study[]): void {
  const partial = studies.filter(lacksShards);
  for (const [position, first] of partial.entries()) {
    for (const second of partial.slice(position + 1)) {
      if (first.header.shard!.count !== second.header.shard!.count || shareQuestions(first, second)) continue;
      const [a, b] = [first.files[0], second.files[0]];
      const found = differences(jobIdentity(first.header), jobIdentity(second.header, [first.header.model]));
      throw new UserError(
        'bad-input',
        `${a} and ${b} are shards of different jobs: ${describeDifferences(found, [`in ${a}`, `in ${b}`])}. ` +
          'Run them with the same settings, or report them one at a time.',
      );
    }
  }
}

/** Merges each log into the first one of its study, which it changes. The order of the rest stays. */
export function joinStudies(logs: readonly OpenedStudy[], onNote?: (note: string) => void): OpenedStudy[] {
  const models = logs.map(({ study }) => study.header.model);
  const remaining = new Set(logs);
  for (const likeness of LIKENESSES) {
    const kinds = new Map<string, OpenedStudy[]>();
    for (const log of remaining) {
      const { header } = log.study;
      const kind = fingerprint([jobIdentity(header, models), likeness(header)]);
      const earlier = kinds.get(kind) ?? [];
      const home = earlier.find(({ study }) => areOneStudy(study, log.study));
      if (home) {
        for (const note of mergeNotes(home.study, log.study)) onNote?.(note);
        merge(home, log);
        remaining.delete(log);
      } else kinds.set(kind, [...earlier, log]);
    }
  }
  refuseMismatchedShards([...remaining].map(({ study }) => study));
  return [...remaining];
}

export const HEADER_BYTES = 1 << 20;

/** Without reading the rest. Undefined for a file that is damaged, or no log. */
export async function peekHeader<Found>(
  source: ByteSource,
  format: { header: z.ZodType<Found> },
): Promise<Found | undefined> {
  try {
    const start = new TextDecoder().decode(await source.read(0, Math.min(HEADER_BYTES, source.size)));
    return format.header.parse(JSON.parse(start.split('\n', 1)[0]!));
  } catch {
    return undefined;
  }
}

/** The logs in a file: one, or several that were joined end to end. Each of those gets a source of its own. */
async function logsIn(source: ByteSource, onNote?: (note: string) => void): Promise<OpenedStudy[]> {
  const studies: Study[] = [];
  const { tornBytes } = await readLog(source, { ...EVAL_LOG, joinable: true }, (header) => {
    const study = emptyStudy(header);
    studies.push(study);
    return (record, place) => addRecord(study, record, { ...place, file: 0 });
  });
  if (tornBytes > 0) onNote?.(`${source.name} ends in an unfinished record, which is left out.`);
  return studies.map((study, at) => {
    const own = studies.length > 1 ? { ...source, name: `${source.name} (log ${at + 1})` } : source;
    return { study: { ...study, files: [own.name] }, sources: [own] };
  });
}

/** Reads logs. The shards and copies of one run are merged, and other runs stand beside it. */
export async function readStudies(
  sources: readonly ByteSource[],
  onNote?: (note: string) => void,
): Promise<OpenedStudy[]> {
  const logs = [];
  for (const source of sources) logs.push(...(await logsIn(source, onNote)));
  return joinStudies(logs, onNote);
}

/** The whole run behind a result, with its texts and tokens. */
export async function readRun({ study, sources }: OpenedStudy, { place }: Result): Promise<Run> {
  const { model, withoutText } = study.header;
  const source = sources[place.file]!;
  if (withoutText) throw new UserError('bad-input', `${source.name} was saved without its texts.`);
  const record = await readRecord(source, EVAL_LOG, place);
  if (!('outcome' in record)) throw new UserError('damaged-file', `${source.name} has changed.`);
  if (record.type === 'run' && record.withoutText)
    throw new UserError('bad-input', `${source.name} took this run from a log without its texts.`);
  return {
    version: RUN_VERSION,
    model,
    question: questionSchema.parse(study.questions.get(record.index)),
    settings: withPluginsInUse(recordSettings(study.header, record)),
    ...restoreOutcome(record.outcome),
  };
}
