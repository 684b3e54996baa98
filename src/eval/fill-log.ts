/** Makes the runs that a log lacks, and appends each as it ends. */
import { UserError } from '../core/errors.ts';
import { fingerprint } from '../core/hash.ts';
import { DEFAULT_CONCURRENCY, QUESTION_FAILURES, runJob } from '../core/job.ts';
import type { Watch } from '../core/progress.ts';
import type { Question } from '../core/question.ts';
import type { Settings } from '../core/settings.ts';
import { openLog, tornNote } from '../io/record-log.ts';
import type { ByteSource } from '../io/source.ts';
import type { Store } from '../io/store.ts';
import type { Lab } from '../methods/lab.ts';
import { type FirstAnswer, runMethod } from '../methods/run.ts';
import { missingCritiques, type Threshold } from '../utd/replay.ts';
import { armSettings, critiqueSettings, EVAL_LOG, type Header, type LogRecord } from './format.ts';
import { reuseRuns } from './reuse.ts';
import { type StoredOutcome, storeOutcome } from './stored-outcome.ts';
import { addRecord, emptyStudy, haltingPointOf, type Study } from './study.ts';

export interface EvaluateOptions extends Watch {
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
}

/** A step of one question: an arm's run, or the critiques that its draft turns out to need. */
interface Step {
  index: number;
  arm?: Header['arms'][number];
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

  async function run(
    index: number,
    settings: Settings,
    signal: AbortSignal,
    keepDraft: boolean,
  ): Promise<StoredOutcome> {
    const call = {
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

  async function perform({ index, arm }: Step, signal: AbortSignal): Promise<void> {
    if (arm) {
      const outcome = await run(index, armSettings(header.settings, arm), signal, true);
      return append([{ type: 'run', index, arm: arm.name, outcome }]);
    }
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

  const isDone = ({ index, arm }: Step): boolean =>
    arm
      ? study.results.get(arm.name)!.has(index)
      : work.arms.every((other) => isDone({ index, arm: other })) &&
        missingCritiques(study, index, thresholds).length === 0;

  try {
    const stages = [...work.arms, ...(thresholds.length > 0 ? [undefined] : [])];
    const total = questions.size * stages.length;
    const openSteps = (): Step[][] =>
      [...questions.keys()].map((index) =>
        stages.map((arm) => ({ index, arm })).filter((step) => !isDone(step)),
      );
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
    return {
      study,
      ...(await runJob(groups, perform, { ...options, label: 'Evaluating', concurrency, finished })),
    };
  } finally {
    await log.close();
  }
}
