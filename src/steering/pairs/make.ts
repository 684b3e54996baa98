/** Makes the pairs that a folder lacks. */
import { UserError } from '../../core/errors.ts';
import { fingerprint } from '../../core/hash.ts';
import { DEFAULT_CONCURRENCY, QUESTION_FAILURES, runJob } from '../../core/job.ts';
import type { Watch } from '../../core/progress.ts';
import type { Question } from '../../core/question.ts';
import type { Settings } from '../../core/settings.ts';
import { checkGradable, gradeTurn, type GradingLab } from '../../grading/grade-turn.ts';
import { type LogWriter, openLog, tornNote } from '../../io/record-log.ts';
import { floatTensor, safetensorsParts } from '../../io/safetensors.ts';
import type { Store } from '../../io/store.ts';
import { questionText } from '../../prompting/pose.ts';
import { checkRoom } from '../../prompting/room.ts';
import { Session } from '../../prompting/session.ts';
import type { Turn } from '../../prompting/turn.ts';
import { type Shard, shardOf } from '../../tasks/select.ts';
import { checkSteerable, makePair, type SteeringLab } from '../delta.ts';
import { type Deltas, stacked } from '../vectors.ts';
import {
  emptyTally,
  layerTensor,
  type PairAnswer,
  type PairRecord,
  PAIRS_FILE,
  PAIRS_LOG,
  pairSettingsSchema,
  type PairsHeader,
  type PairsRecord,
  type PairsTally,
  tallyRecord,
  vectorsFile,
} from './format.ts';

/** Pairs are saved in batches, so that a layer is read from few files. A crash loses one batch at most. */
const BATCH = { pairs: 64, milliseconds: 30_000 };

export interface NewPair {
  record: Omit<PairRecord, 'part' | 'row'>;
  deltas: Deltas;
}

export interface PairsWriter {
  add(pair: NewPair): Promise<void>;
  flush(): Promise<void>;
}

/** Vectors are written before the records that point at them, so a record never lacks its Δ. */
export function pairsWriter(
  store: Store,
  folder: string,
  log: LogWriter<PairsRecord>,
  firstPart: number,
): PairsWriter {
  let nextPart = firstPart;
  let pending: NewPair[] = [];
  let flushedAt = Date.now();

  async function flush(): Promise<void> {
    const batch = pending;
    if (batch.length === 0) return;
    const part = nextPart++;
    pending = [];
    flushedAt = Date.now();
    const tensors = batch[0]!.deltas.map(({ length }, layer) =>
      floatTensor(
        layerTensor(layer),
        [batch.length, length],
        stacked(batch.map(({ deltas }) => deltas[layer]!)),
      ),
    );
    await store.write(`${folder}/${vectorsFile(part)}`, safetensorsParts(tensors));
    await log.append(batch.map(({ record }, row) => ({ ...record, part, row })));
  }

  return {
    flush,
    async add(pair) {
      pending.push(pair);
      if (pending.length >= BATCH.pairs || Date.now() - flushedAt >= BATCH.milliseconds) await flush();
    },
  };
}

type PairsLab = SteeringLab & GradingLab;

export interface PairsJob {
  /** The questions of all shards. */
  dataset: { name: string; questions: readonly Question[] };
  settings: Settings;
  shard?: Shard;
}

export interface PairsOptions extends Watch {
  /** How many questions are in flight. */
  concurrency?: number;
  /** Gets the counts when the folder is read, and again after each question. */
  onTally?: (tally: PairsTally) => void;
  onNote?: (note: string) => void;
}

/** Refuses questions that cannot give pairs. It needs no model. */
export function checkPairable({ dataset: { name, questions }, shard }: Omit<PairsJob, 'settings'>): void {
  if (shardOf(questions, shard).length === 0) throw new UserError('bad-input', 'There is nothing to run.');
  const unkeyed = questions.filter(({ kind, answer }) =>
    kind === 'code' ? false : kind === 'free' || kind === 'continuation' || answer === null,
  );
  if (unkeyed.length === 0) return;
  throw new UserError(
    'bad-input',
    `A trigger learns from reflections that end right, and ${unkeyed.length} of the ${questions.length} questions ` +
      `in ${name} have no right answer (the first is ${unkeyed[0]!.id}). Use questions with an answer key.`,
  );
}

async function gradedPair(session: Session<PairsLab>, index: number): Promise<NewPair> {
  const { question, settings } = session;
  const { deltas, ...turns } = await makePair(session);
  const graded = async (turn: Turn): Promise<PairAnswer> => ({
    text: turn.phase.text,
    tokens: turn.phase.tokens.length,
    grade: await gradeTurn(session, turn),
  });
  const [initial, reflection] = await Promise.all([graded(turns.initial), graded(turns.reflection)]);
  const word = ({ grade }: PairAnswer): 'right' | 'wrong' => (grade.correct ? 'right' : 'wrong');
  const transition = `${word(initial)}-${word(reflection)}` as const;
  const text = questionText(question, settings);
  return { record: { type: 'pair', index, question, text, transition, initial, reflection }, deltas };
}

/** Refuses a job that this lab cannot do. */
export function pairsHeader(lab: PairsLab, job: PairsJob): PairsHeader {
  const { dataset, settings, shard } = job;
  const { name, questions } = dataset;
  checkPairable(job);
  checkSteerable(lab.engine);
  for (const question of questions) checkGradable(lab, question, settings);
  checkRoom(lab.engine, shardOf(questions, shard), settings, { phases: 2 });
  return {
    model: lab.engine.info,
    dataset: { name, questions: questions.length, fingerprint: fingerprint(questions.map(fingerprint)) },
    settings: pairSettingsSchema.parse(settings),
    shard,
  };
}

export async function makePairs(
  lab: PairsLab,
  store: Store,
  folder: string,
  job: PairsJob,
  options: PairsOptions = {},
): Promise<{ tally: PairsTally; stopped: boolean }> {
  const { dataset, settings, shard } = job;
  const { questions } = dataset;
  const { concurrency = DEFAULT_CONCURRENCY, onTally, onNote } = options;
  const header = pairsHeader(lab, job);

  const logged = new Set<number>();
  let tally = emptyTally();
  let nextPart = 0;
  let isResuming = true;
  const log = await openLog(store, `${folder}/${PAIRS_FILE}`, PAIRS_LOG, header, () => (record) => {
    if (!isResuming) return;
    logged.add(record.index);
    tally = tallyRecord(tally, record);
    if (record.type === 'pair') nextPart = Math.max(nextPart, record.part + 1);
  });
  isResuming = false;
  const writer = pairsWriter(store, folder, log, nextPart);

  async function perform(index: number, signal: AbortSignal): Promise<void> {
    const session = new Session(
      lab,
      questions[index]!,
      { ...settings, prefill: undefined },
      { signal, priority: 'background' },
    );
    const made = await gradedPair(session, index).catch((error: unknown) => {
      if (!(error instanceof UserError && QUESTION_FAILURES.includes(error.code))) throw error;
      return { type: 'failure', index, error: { code: error.code, message: error.message } } as const;
    });
    await ('record' in made ? writer.add(made) : log.append([made]));
    tally = tallyRecord(tally, 'record' in made ? made.record : made);
    onTally?.(tally);
  }

  try {
    const planned = shardOf([...questions.keys()], shard);
    const groups = planned.filter((index) => !logged.has(index)).map((index) => [index]);
    const finished = planned.length - groups.length;
    if (log.tornBytes > 0) onNote?.(tornNote(folder, log.tornBytes));
    if (finished > 0) onNote?.(`Resuming ${folder}: ${finished} of ${planned.length} questions are done.`);
    onTally?.(tally);
    const loop = { ...options, label: 'Making pairs', concurrency, finished };
    const { stopped } = await runJob(groups, perform, loop).finally(writer.flush);
    return { tally, stopped };
  } finally {
    await log.close();
  }
}
