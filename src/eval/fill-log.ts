/** Fills a log: copies the runs that other logs hold, makes the rest, and appends each as it ends. */
import { sum } from 'd3-array';
import { UserError } from '../core/errors.ts';
import { fingerprint } from '../core/hash.ts';
import { DEFAULT_CONCURRENCY, QUESTION_FAILURES, runJob } from '../core/job.ts';
import { isSameModel } from '../core/model-info.ts';
import type { Watch } from '../core/progress.ts';
import type { Question } from '../core/question.ts';
import { signalIn } from '../core/run.ts';
import { comparable, type Settings } from '../core/settings.ts';
import { readRecord } from '../io/record-log-read.ts';
import { openLog, tornNote } from '../io/record-log.ts';
import type { ByteSource } from '../io/source.ts';
import type { Store } from '../io/store.ts';
import type { Lab } from '../methods/lab.ts';
import { type FirstAnswer, runMethod } from '../methods/run.ts';
import { withPluginsInUse } from '../methods/settings.ts';
import { methodOf, settingsRead } from '../methods/table.ts';
import { wantsWritten } from '../methods/written.ts';
import type { ProbeFile } from '../utd/probe.ts';
import { missingCritiques, type Threshold } from '../utd/replay.ts';
import { signalOf } from '../utd/signals.ts';
import {
  type Arm,
  armSettings,
  critiqueSettings,
  EVAL_LOG,
  type Header,
  type LogRecord,
  type RunRecord,
} from './format.ts';
import { type SignalRequest, signalWork } from './log-signals.ts';
import { readStudies } from './read.ts';
import { type StoredOutcome, storeOutcome } from './stored-outcome.ts';
import { addRecord, emptyStudy, haltingPointOf, type Result, type Study } from './study.ts';
import { type ReadRecord, writtenFor } from './written.ts';

const BATCH = 64;
const VANILLA: Arm = { name: 'vanilla', method: 'vanilla' };

/** All that decides a run besides its model and question: the job's identity, less what the method never reads. */
function runIdentity(header: Header, arm: Arm): string {
  const settings = withPluginsInUse(armSettings(header.settings, arm));
  const steering = methodOf(settings).steers ? {} : { trigger: undefined, vector: undefined };
  return fingerprint({ ...comparable(settingsRead(settings)), ...header.inputs, ...steering });
}

/** The results of `other` that stand for an arm of `study`, by the questions' indices in `study`. */
function equalRuns(study: Study, arm: Arm, other: Study): [number, Result][] {
  // Belief changes no token, so runs that have it also serve a job that does not ask for it.
  const { header } = study;
  const belief = other.header.settings.belief || header.settings.belief;
  const identity = runIdentity({ ...header, settings: { ...header.settings, belief } }, arm);
  const twin = other.header.arms.find((each) => runIdentity(other.header, each) === identity);
  if (!twin || !isSameModel(study.header.model, other.header.model)) return [];
  const byHash = new Map(
    [...other.results.get(twin.name)!].map(([index, result]) => [other.questions.get(index)!.hash, result]),
  );
  return [...study.questions].flatMap(([index, { hash }]) => {
    const result = byHash.get(hash);
    return result && result.error === undefined ? [[index, result]] : [];
  });
}

/** A log without text keeps a draft's signal in one of the runs that wrote it. */
function lacksDraft({ header, drafts }: Study, arm: Arm, { index, outcome }: RunRecord): boolean {
  if (!methodOf(header.settings, arm.method).drafts || drafts.has(index)) return false;
  const { tokens } = outcome.phases[0]!;
  return (
    !signalOf(header.settings).readAt &&
    (signalIn(tokens, header.settings.signal)?.length ?? 0) < tokens.count
  );
}

export interface Reused {
  runs: number;
  /** The vanilla answers, which spare `cot` and `steer` from writing them again. */
  firstAnswers: Map<number, FirstAnswer>;
}

type Append = (records: RunRecord[]) => Promise<void>;

async function reuseStudy(study: Study, other: Study, source: ByteSource, append: Append): Promise<Reused> {
  const read = async ({ place }: Result): Promise<RunRecord> => {
    const record = (await readRecord(source, EVAL_LOG, place)) as RunRecord;
    return { ...record, withoutText: record.withoutText || other.header.withoutText };
  };
  let runs = 0;
  for (const arm of study.header.arms) {
    const found = equalRuns(study, arm, other).filter(([index]) => !study.results.get(arm.name)!.has(index));
    for (let from = 0; from < found.length; from += BATCH) {
      const records: RunRecord[] = [];
      for (const [index, result] of found.slice(from, from + BATCH)) {
        const record = { ...(await read(result)), index, arm: arm.name };
        if (!lacksDraft(study, arm, record)) records.push(record);
      }
      await append(records);
      runs += records.length;
    }
  }
  const firstAnswers = new Map<number, FirstAnswer>();
  for (const [index, result] of equalRuns(study, VANILLA, other)) {
    // Without text, an answer in words is a hash, which would differ from every new answer.
    const { withoutText, outcome } = await read(result);
    if (!result.grade || (withoutText && typeof result.grade.answer === 'string')) continue;
    firstAnswers.set(index, {
      initialGrade: result.grade,
      initialText: withoutText ? undefined : outcome.phases[0]!.text,
    });
  }
  return { runs, firstAnswers };
}

/** Hands `append` each run of `source` that `study` lacks. `append` must add them to the study. */
async function reuseRuns(study: Study, source: ByteSource, append: Append): Promise<Reused> {
  const found: Reused[] = [];
  for (const other of await readStudies([source]))
    found.push(await reuseStudy(study, other.study, source, append));
  return {
    runs: sum(found, ({ runs }) => runs),
    firstAnswers: new Map(found.flatMap((each) => [...each.firstAnswers])),
  };
}

export interface EvaluateOptions extends Watch {
  /** What to measure on the first answers, besides the log's own signal. It is no part of the job's identity. */
  measure?: SignalRequest;
  /** How many questions are in flight. */
  concurrency?: number;
  /** Other logs, whose runs are copied where this job would make the same. */
  reuse?: readonly ByteSource[];
  /** Gets the study when the log is read, and again after each record. It is one object that grows. */
  onStudy?: (study: Study) => void;
  onNote?: (note: string) => void;
  /** Takes the notes on what the log already holds, in place of `onNote`. */
  onResume?: (note: string) => void;
}

export interface Evaluated {
  study: Study;
  /** Whether `signal` stopped the job before its end. */
  stopped: boolean;
  /** Where one was fitted to the log. */
  probe?: ProbeFile;
}

/** What is done for each question in turn: an arm's run, its signals, or the critiques that its draft turns out to need. */
interface Stage {
  isDone(index: number): boolean;
  perform(index: number, signal: AbortSignal): Promise<void>;
}

interface Work {
  header: Header;
  /** By index in the plan. */
  questions: ReadonlyMap<number, Question>;
  peers?: readonly Question[];
  arms: Header['arms'];
  /** Those whose critiques are wanted besides the arms' runs. */
  thresholds: readonly Threshold[];
}

export async function fillLog(
  lab: Lab,
  store: Store,
  path: string,
  work: Work,
  options: EvaluateOptions,
): Promise<Evaluated> {
  const { header, questions, peers, thresholds } = work;
  const { concurrency = DEFAULT_CONCURRENCY, onStudy, onNote, onResume = onNote } = options;
  const study = { ...emptyStudy(header), files: [path] };
  const firstAnswers = new Map<number, FirstAnswer>();
  const log = await openLog(store, path, EVAL_LOG, header, () => (record, place) => {
    addRecord(study, record, { ...place, file: 0 });
  });

  async function append(records: LogRecord[]): Promise<void> {
    await log.append(records);
    onStudy?.(study);
  }

  const read: ReadRecord = async (place) => readRecord((await store.open(path))!, EVAL_LOG, place);

  async function run(
    index: number,
    settings: Settings,
    signal: AbortSignal,
    keepDraft: boolean,
  ): Promise<StoredOutcome> {
    const call = {
      written: wantsWritten(settings) ? await writtenFor(study, index, settings, read) : undefined,
      signal,
      priority: 'background',
      keepDraft,
      peers,
      first: firstAnswers.get(index),
    } as const;
    const outcome = storeOutcome(await runMethod(lab, questions.get(index)!, settings, call));
    const { error } = outcome;
    if (error && !QUESTION_FAILURES.includes(error.code)) throw new UserError(error.code, error.message);
    return outcome;
  }

  const armStage = (arm: Arm): Stage => ({
    isDone: (index) => study.results.get(arm.name)!.has(index),
    async perform(index, signal) {
      const outcome = await run(index, armSettings(header.settings, arm), signal, true);
      await append([{ type: 'run', index, arm: arm.name, outcome }]);
    },
  });

  const signals = signalWork(lab, study, options.measure ?? {}, read);
  const signalStage: Stage | undefined = signals && {
    isDone: signals.isDone,
    async perform(index, signal) {
      if (!signals.isDone(index))
        for await (const record of signals.measure(index, signal)) await append([record]);
    },
  };

  async function addMissingCritiques(index: number, signal: AbortSignal): Promise<void> {
    for (const critique of missingCritiques(study, index, thresholds)) {
      const outcome = await run(index, critiqueSettings(header, critique), signal, false);
      if (haltingPointOf(outcome, study.drafts.get(index)!) !== critique.at) {
        outcome.error ??= {
          code: 'bad-input',
          message: 'The draft differs from the logged one, as it can on another backend.',
        };
      }
      await append([{ type: 'critique', ...critique, outcome }]);
    }
  }

  async function reuse(): Promise<void> {
    const { reuse: sources = [] } = options;
    let runs = 0;
    for (const source of sources) {
      if (options.signal?.aborted) return;
      const found = await reuseRuns(study, source, append);
      for (const [index, first] of found.firstAnswers) firstAnswers.set(index, first);
      if (found.runs > 0) onNote?.(`Took ${found.runs} runs from ${source.name}.`);
      runs += found.runs;
    }
    if (sources.length > 0 && runs === 0) onNote?.('The other logs hold no run that this job lacks.');
  }

  const critiqueStage: Stage = {
    isDone: (index) => missingCritiques(study, index, thresholds).length === 0,
    perform: addMissingCritiques,
  };

  try {
    const runs = work.arms.map(armStage);
    const after = [signalStage, thresholds.length > 0 ? critiqueStage : undefined].filter(
      (stage) => stage !== undefined,
    );
    const total = questions.size * (runs.length + after.length);
    const openSteps = (): [Stage, number][][] =>
      [...questions.keys()].map((index) => {
        const open = runs.filter((stage) => !stage.isDone(index));
        // What a later stage needs is known only once the earlier ones are done.
        for (const stage of after) if (open.length > 0 || !stage.isDone(index)) open.push(stage);
        return open.map((stage) => [stage, index]);
      });
    const resumed = total - openSteps().flat().length;
    if (log.tornBytes > 0) onResume?.(tornNote(path, log.tornBytes));
    if (resumed > 0 && work.arms.length > 0)
      onResume?.(`Resuming ${path}: ${resumed} of ${total} steps are done.`);
    const unwritten = [...questions].filter(([index]) => !study.questions.has(index));
    await append(
      unwritten.map(([index, question]) => ({
        type: 'question',
        index,
        hash: fingerprint(question),
        question,
      })),
    );
    if (resumed < total) await reuse();
    const groups = openSteps();
    const finished = total - groups.flat().length;
    const label = runs.length > 0 || !signals ? 'Evaluating' : 'Measuring';
    const { stopped } = await runJob(groups, ([stage, index], signal) => stage.perform(index, signal), {
      ...options,
      label,
      concurrency,
      finished,
    });
    if (stopped || !signals) return { study, stopped };
    const { records, probe, note } = await signals.fit();
    if (note) onNote?.(note);
    await append(records);
    return { study, stopped, probe };
  } finally {
    await log.close();
  }
}
