/** The training log: a header line, then a line for each step, evaluation, checkpoint and start. */
import { z } from 'zod';
import { type LogFormat, readLog } from '../io/record-log-read.ts';
import type { ByteSource } from '../io/source.ts';

export const TRAINING_LOG_FILE = 'training.jsonl';

const count = z.int().nonnegative();

const headerSchema = z.object({
  program: z.enum(['sft', 'trigger']),
  /** The model or encoder that training starts from. */
  model: z.object({ name: z.string(), revision: z.string() }),
  data: z.object({
    name: z.string(),
    /** Of all that the program reads: ids, labels and targets. */
    hash: z.string(),
    train: count,
    heldOut: count,
    /** Left out for their length. */
    tooLong: count,
  }),
  settings: z.record(z.string(), z.unknown()),
  /** The names of the loss's parts: draft, critique and answer for traces. */
  parts: z.array(z.string()),
});
export type TrainingHeader = z.infer<typeof headerSchema>;

/** For `sft`, in nats per token. `step` counts the steps done. */
const losses = { step: count, loss: z.number(), parts: z.record(z.string(), z.number()) };

const startSchema = z.object({
  event: z.literal('start'),
  /** Above 0 for a resume. */
  step: count,
  steps: count,
  device: z.string(),
  precision: z.string(),
  processes: z.int().positive(),
});
const stepSchema = z.object({ event: z.literal('step'), ...losses, learningRate: z.number() });
const heldOutSchema = z.object({ event: z.literal('held-out'), ...losses });

export const trainingRecordSchema = z.discriminatedUnion('event', [
  startSchema,
  stepSchema,
  heldOutSchema,
  z.object({ event: z.enum(['checkpoint', 'done']), step: count }),
]);
export type TrainingRecord = z.infer<typeof trainingRecordSchema>;

export const TRAINING_LOG: LogFormat<TrainingHeader, TrainingRecord> = {
  kind: 'thinktwice-training',
  version: 1,
  description: 'a training log',
  header: headerSchema,
  record: trainingRecordSchema,
  // Files may be renamed between a stop and a resume.
  identity: ({ program, model, data, settings }) => ({
    program,
    model: model.revision,
    ...settings,
    data: data.hash,
  }),
};

/** A log's curves, with each step once. */
export interface TrainingHistory {
  header: TrainingHeader;
  starts: z.infer<typeof startSchema>[];
  train: z.infer<typeof stepSchema>[];
  heldOut: z.infer<typeof heldOutSchema>[];
  finished: boolean;
}

export function emptyHistory(header: TrainingHeader): TrainingHistory {
  return { header, starts: [], train: [], heldOut: [], finished: false };
}

export function addToHistory(history: TrainingHistory, record: TrainingRecord): void {
  if (record.event === 'step') history.train.push(record);
  else if (record.event === 'held-out') history.heldOut.push(record);
  else if (record.event === 'done') history.finished = true;
  else if (record.event === 'start') {
    // What came after the checkpoint is done again.
    const isKept = ({ step }: { step: number }): boolean => record.step > 0 && step <= record.step;
    history.starts.push(record);
    history.train = history.train.filter(isKept);
    history.heldOut = history.heldOut.filter(isKept);
  }
}

/** Also reads the log of a job that is running, or was killed. */
export async function readTrainingLog(source: ByteSource): Promise<TrainingHistory> {
  let history!: TrainingHistory;
  await readLog(source, TRAINING_LOG, (header) => {
    history = emptyHistory(header);
    return (record) => addToHistory(history, record);
  });
  return history;
}
