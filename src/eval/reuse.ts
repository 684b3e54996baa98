/** Finds in other logs the runs that a job would make again. */
import { sum } from 'd3-array';
import { fingerprint } from '../core/hash.ts';
import { isSameModel } from '../core/model-info.ts';
import { signalIn } from '../core/run.ts';
import { comparable } from '../core/settings.ts';
import { readRecord } from '../io/record-log-read.ts';
import type { ByteSource } from '../io/source.ts';
import type { FirstAnswer } from '../methods/run.ts';
import { withPluginsInUse } from '../methods/settings.ts';
import { methodOf, settingsRead } from '../methods/table.ts';
import { type Arm, armSettings, EVAL_LOG, type Header, type RunRecord } from './format.ts';
import { readStudies } from './read.ts';
import type { Result, Study } from './study.ts';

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
  const identity = runIdentity(study.header, arm);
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
  return (signalIn(tokens, header.settings.signal)?.length ?? 0) < tokens.count;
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
export async function reuseRuns(study: Study, source: ByteSource, append: Append): Promise<Reused> {
  const found: Reused[] = [];
  for (const other of await readStudies([source]))
    found.push(await reuseStudy(study, other.study, source, append));
  return {
    runs: sum(found, ({ runs }) => runs),
    firstAnswers: new Map(found.flatMap((each) => [...each.firstAnswers])),
  };
}
