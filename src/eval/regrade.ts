/** Grades a log's texts again into a new log, or goes on where that one stopped. Nothing is generated. */
import { UserError } from '../core/errors.ts';
import { DEFAULT_CONCURRENCY, runJob } from '../core/job.ts';
import type { Watch } from '../core/progress.ts';
import { questionSchema, statesAnswer } from '../core/question.ts';
import { type Grade, type Verdict, verdictOf } from '../core/run.ts';
import { gradingOf, pluginEntry } from '../core/settings.ts';
import { gradedText } from '../core/thinking.ts';
import { winnerOf } from '../core/votes.ts';
import { gradeText, type Judge, type TextGrade } from '../grading/grade-text.ts';
import { afterWait } from '../grading/grade-turn.ts';
import { ballotOf, castVotes } from '../grading/votes.ts';
import { openLog, tornNote } from '../io/record-log.ts';
import { readRecord } from '../io/record-log-read.ts';
import type { Store } from '../io/store.ts';
import type { Plugins } from '../methods/plugins.ts';
import { nameFault } from '../methods/settings.ts';
import { type MethodInfo, methodOf } from '../methods/table.ts';
import { optionsOf } from '../prompting/pose.ts';
import { EVAL_LOG, type Header, type OutcomeRecord, recordSettings } from './format.ts';
import type { OpenedStudy } from './read.ts';
import { firstTextOf, restoreOutcome } from './stored-outcome.ts';
import { addRecord, emptyStudy, measurementsOf, type Result, resultsOf, type Study } from './study.ts';

interface Grading {
  judge?: Judge;
  /** `text`, or the name of a grader among `plugins`. */
  grading?: string;
  plugins?: Plugins;
}

export interface RegradeOptions extends Watch, Grading {
  /** How many questions are in flight. */
  concurrency?: number;
  onNote?: (note: string) => void;
}

/** What regrading did to the runs' final grades. */
export interface GradeChanges {
  graded: number;
  /** Runs whose verdict is another: right, wrong or no answer. */
  changed: number;
  kinds: { from: Verdict; to: Verdict; runs: number }[];
  /** Runs whose answer the judge read. */
  judged: number;
  /** Runs that were copied from a log without text, and so are not in the new log. */
  leftOut: number;
  /** Runs that have lost their grade from before reflection, since the log lacks that answer's text. */
  withoutFirst: number;
}

export interface Regraded {
  changes: GradeChanges;
  study: Study;
  stopped: boolean;
}

/** A log that `eval` wrote is never taken for one that this job began. */
const REGRADED_LOG: typeof EVAL_LOG = {
  ...EVAL_LOG,
  identity: (header, stored) => ({
    ...EVAL_LOG.identity(header, stored),
    regraded: header.regraded,
    label: header.label,
    backend: header.model.backend,
  }),
};

export function checkRegradable({ header, files }: Study): void {
  if (!header.withoutText) return;
  throw new UserError(
    'bad-input',
    `${files[0]} was saved without its texts, so there is nothing to grade again.`,
  );
}

function regradedHeader(
  { header, files, questions }: Study,
  { judge, plugins, grading = 'text' }: Grading,
): Header {
  const fault =
    grading === 'forced'
      ? 'The forced read-out needs the model, so only eval can grade by it.'
      : nameFault({ grading, plugins: plugins?.entries });
  if (fault) throw new UserError('bad-input', fault);
  const { plugins: logged = [], ...settings } = header.settings;
  const grader = pluginEntry({ plugins: plugins?.entries }, 'grader', grading);
  const entries = [...logged.filter(({ kind }) => kind !== 'grader'), ...(grader ? [grader] : [])];
  const inputs = Object.fromEntries(Object.entries(header.inputs).filter(([name]) => name !== 'judge'));
  const isWhole = files.length > 1 || questions.size === header.dataset.questions;
  return {
    ...header,
    settings: { ...settings, grading, ...(entries.length > 0 && { plugins: entries }) },
    inputs: { ...inputs, ...(judge && { judge: judge.name }) },
    shard: isWhole ? undefined : header.shard,
    regraded: true,
  };
}

/** The records of one question with today's grades, less those that have no text. */
async function regradeQuestion(
  { study, sources }: OpenedStudy,
  index: number,
  { judge, plugins, grading = 'text' }: Grading,
  signal?: AbortSignal,
): Promise<OutcomeRecord[]> {
  const { header } = study;
  const { settings } = header;
  const question = questionSchema.parse(study.questions.get(index));
  const stored = await Promise.all(
    resultsOf(study, index).map(
      ({ place }) => readRecord(sources[place.file]!, EVAL_LOG, place) as Promise<OutcomeRecord>,
    ),
  );
  const records = stored.filter((record) => record.type === 'critique' || !record.withoutText);
  const traitsOf = (record: OutcomeRecord): MethodInfo => methodOf(recordSettings(header, record));

  // A run may lack the text of its first answer, which another run of the question then holds.
  const kindOfFirst = (record: OutcomeRecord): string =>
    traitsOf(record).drafts ? settings.protocol : 'prompted';
  const firstText = (record: OutcomeRecord): string | undefined =>
    [record, ...records.filter((other) => kindOfFirst(other) === kindOfFirst(record))]
      .map((other) => firstTextOf(other.outcome, recordSettings(header, other)))
      .find((text) => text !== undefined);

  const graders = { options: optionsOf(question, settings), judge, grader: plugins?.graders[grading] };
  const byText = new Map<string, TextGrade>();
  async function again(old: Grade, written: string): Promise<Grade> {
    const text = old.unclosed ? '' : written;
    // Tests and classifiers have always read the text alone.
    if (!statesAnswer(question)) return old;
    if (!byText.has(text)) byText.set(text, await gradeText(question, text, graders, signal));
    const { answer, correct, cutOff, looping, unclosed } = old;
    const readOut = gradingOf(settings) === 'forced' ? { answer, correct } : old.readOut;
    return { ...byText.get(text)!, cutOff, looping, unclosed, readOut };
  }

  const regraded: OutcomeRecord[] = [];
  for (const record of records) {
    const { outcome } = record;
    let { grade, initialGrade } = outcome;
    const first = firstText(record);
    if (initialGrade && statesAnswer(question))
      initialGrade = first === undefined ? undefined : await again(initialGrade, first);
    const { phases } = restoreOutcome(outcome);
    const gradeOf = (old: Grade, at: number): Promise<Grade> => again(old, gradedText(phases[at]!));
    let { finalPhase, votes } = outcome;
    if (votes && grade) {
      const ballots = [];
      for (const { phase, grade: old } of votes)
        ballots.push(ballotOf(question, phases[phase]!, await gradeOf(old!, phase)));
      votes = await castVotes(question, ballots, votes[0]!.phase);
      ({ grade, phase: finalPhase } = winnerOf(votes));
    } else grade &&= await gradeOf(grade, finalPhase ?? phases.length - 1);
    if (grade && initialGrade && traitsOf(record).waits && phases.length > 1)
      grade = afterWait(
        await gradeOf({ ...initialGrade, unclosed: phases[0]!.thinking?.closed === false }, 0),
        grade,
      );
    regraded.push({ ...record, outcome: { ...outcome, grade, initialGrade, votes, finalPhase } });
  }
  // A critique can't be read back without its draft.
  const hasDraft = regraded.some((record) => record.type === 'run' && traitsOf(record).drafts);
  return regraded.filter(({ type }) => type === 'run' || hasDraft);
}

function loggedResult({ results, drafts }: Study, record: OutcomeRecord): Result | undefined {
  return record.type === 'run'
    ? results.get(record.arm)!.get(record.index)
    : drafts.get(record.index)?.critiques.get(record.at);
}

/** Refuses to go on with a log whose grades today's rules don't give for these texts. No judge is asked. */
async function checkResumable(opened: OpenedStudy, begun: Study, rules: Grading): Promise<void> {
  const holds = (logged?: Grade, today?: Grade): boolean =>
    logged?.source === 'judged'
      ? today?.source === 'missing' || today?.silent === true
      : logged?.answer === today?.answer && logged?.correct === today?.correct;
  for (const [index, { id }] of opened.study.questions) {
    if (!begun.questions.has(index)) continue;
    for (const record of await regradeQuestion(opened, index, { ...rules, judge: undefined })) {
      const [logged, { grade, initialGrade }] = [loggedResult(begun, record), record.outcome];
      if (!logged || (holds(logged.grade, grade) && holds(logged.initial, initialGrade))) continue;
      throw new UserError(
        'bad-input',
        `${begun.files[0]} was regraded by other rules, or from other texts: question ${id} gets another grade now. ` +
          'Delete that log, or write to another file.',
      );
    }
  }
}

/** Each result of `before`, with what stands for it in `after`. */
function counterparts(before: Study, after: Study): Map<Result, Result | undefined> {
  const found = new Map<Result, Result | undefined>();
  for (const [index, { critiques }] of before.drafts)
    for (const [at, result] of critiques) found.set(result, after.drafts.get(index)?.critiques.get(at));
  for (const [arm, results] of before.results)
    for (const [index, result] of results) found.set(result, after.results.get(arm)!.get(index));
  return found;
}

function gradeChanges(before: Study, after: Study): GradeChanges {
  const counts: GradeChanges = { graded: 0, changed: 0, kinds: [], judged: 0, leftOut: 0, withoutFirst: 0 };
  for (const [old, result] of counterparts(before, after)) {
    if (!result) counts.leftOut++;
    else if (old.initial && !result.initial) counts.withoutFirst++;
    const [from, to] = [verdictOf(old.grade), verdictOf(result?.grade)];
    if (!from || !to) continue;
    counts.graded++;
    if (result!.grade!.source === 'judged') counts.judged++;
    if (from === to) continue;
    counts.changed++;
    const change = counts.kinds.find((known) => known.from === from && known.to === to);
    if (change) change.runs++;
    else counts.kinds.push({ from, to, runs: 1 });
  }
  counts.kinds.sort((a, b) => b.runs - a.runs || `${a.from}${a.to}`.localeCompare(`${b.from}${b.to}`));
  return counts;
}

export function describeChanges({
  graded,
  changed,
  kinds,
  judged,
  leftOut,
  withoutFirst,
}: GradeChanges): string[] {
  const listed = kinds.map(({ from, to, runs }) => `${runs} ${from} → ${to}`).join(', ');
  return [
    `${changed} of ${graded} grades changed${listed && `: ${listed}`}.`,
    judged > 0 && `The judge read ${judged} of the answers.`,
    leftOut > 0 && `${leftOut} runs came from a log without text, and are left out.`,
    withoutFirst > 0 &&
      `${withoutFirst} runs count as neither fixed nor broken, since the log lacks the text of their vanilla answer.`,
  ].filter((line) => line !== false);
}

export async function regrade(
  opened: OpenedStudy,
  store: Store,
  path: string,
  options: RegradeOptions = {},
): Promise<Regraded> {
  const { concurrency = DEFAULT_CONCURRENCY, onNote } = options;
  const before = opened.study;
  checkRegradable(before);
  const header = regradedHeader(before, options);
  const study = { ...emptyStudy(header), files: [path] };
  const log = await openLog(store, path, REGRADED_LOG, header, () => (record, place) => {
    addRecord(study, record, { ...place, file: 0 });
  });

  async function perform(index: number, signal: AbortSignal): Promise<void> {
    const { hash, ...question } = before.questions.get(index)!;
    const records = await regradeQuestion(opened, index, options, signal);
    const opening = study.questions.has(index) ? [] : [{ type: 'question', index, hash, question } as const];
    await log.append([...opening, ...records.filter((record) => !loggedResult(study, record))]);
    if (!study.firsts.has(index)) return;
    const measured = measurementsOf(before, index).map((place) =>
      readRecord(opened.sources[place.file]!, EVAL_LOG, place),
    );
    await log.append(await Promise.all(measured));
  }

  try {
    await checkResumable(opened, study, options);
    const isDone = (index: number): boolean =>
      study.questions.has(index) &&
      resultsOf(study, index).length >= resultsOf(before, index).length &&
      (!study.firsts.has(index) ||
        measurementsOf(study, index).length >= measurementsOf(before, index).length);
    const indices = [...before.questions.keys()].sort((a, b) => a - b);
    const groups = indices.filter((index) => !isDone(index)).map((index) => [index]);
    const finished = indices.length - groups.length;
    if (log.tornBytes > 0) onNote?.(tornNote(path, log.tornBytes));
    if (finished > 0) onNote?.(`Resuming ${path}: ${finished} of ${indices.length} questions are done.`);
    const { stopped } = await runJob(groups, perform, {
      ...options,
      label: 'Regrading',
      concurrency,
      finished,
    });
    return { study, stopped, changes: gradeChanges(before, study) };
  } finally {
    await log.close();
  }
}
