/** `train trigger --finetune`: trains the encoder too, in trainer/. */
import fs from 'node:fs/promises';
import path from 'node:path';
import { validate } from '../core/validate.ts';
import { definedIn } from '../core/values.ts';
import { fileSource } from '../io/disk-store.ts';
import { onDisk } from '../io/disk.ts';
import type { Repository } from '../io/repository.ts';
import { openBertCheckpoint } from '../models/bert-checkpoint.ts';
import { readTextFile } from '../models/files.ts';
import { CARD_KEY, type TriggerCard } from '../steering/trigger/card.ts';
import { openTriggerFile } from '../steering/trigger/file.ts';
import { cardFor, type TrainingData } from '../steering/trigger/training-data.ts';
import { runTrainingJob, type TrainingJob, type TrainingMonitor } from './job.ts';
import { TRAINING_LOG_FILE } from './log.ts';
import { hardwareOf, type HardwareOptions, type Optimizer, optimizerSchema, stepCount } from './settings.ts';

/** The paper gives none. The encoder's are the usual ones for BERT. */
const DEFAULTS = { learningRate: 2e-5, batch: 16, epochs: 4, weightDecay: 0.01, beta1: 0.9, beta2: 0.999 };
/** The maps start from zero, so a short job must move them faster. */
const headRateFor = (steps: number): number => Math.min(0.2, Math.max(0.02, 8 / steps));
const WARMUP_SHARE = 0.1;
const MICRO_BATCH = 16;

export interface FinetuneOptions extends Partial<Optimizer>, HardwareOptions {
  headLearningRate?: number;
  /** The trigger's file, which is replaced: hold it with `withOutputFile`. Its log goes beside it, and so do the checkpoints of an unfinished job. */
  out: string;
}

/** A trigger carries its encoder whole. The classifier of a checkpoint that has one is left behind. */
async function encoderTexts(
  encoder: Repository,
  tokenizerPaths: readonly string[],
  pooling: string,
): Promise<object> {
  const config = JSON.parse((await readTextFile(encoder, 'config.json'))!) as object;
  const texts = new Map([
    ['config.json', JSON.stringify({ ...config, architectures: ['BertModel'], dtype: 'float32' })],
  ]);
  if (pooling === 'mean')
    texts.set('1_Pooling/config.json', JSON.stringify({ pooling_mode_mean_tokens: true }));
  for (const file of tokenizerPaths) texts.set(file, (await readTextFile(encoder, file))!);
  return Object.fromEntries([...texts].map(([file, text]) => [`encoder/${file}`, text]));
}

/** Starts or resumes the job, and writes `out`. A stop rejects with an `AbortError`. */
export async function finetuneTrigger(
  data: TrainingData,
  encoder: Repository,
  options: FinetuneOptions,
  monitor: TrainingMonitor,
): Promise<TriggerCard> {
  const { out } = options;
  const { signal } = monitor;
  const merged = { ...DEFAULTS, warmup: 0, ...definedIn(options), seed: data.seed };
  const optimizer = validate(optimizerSchema, merged, 'A training setting');
  const steps = stepCount(optimizer, data.train.length);
  optimizer.warmup = options.warmup ?? Math.ceil(WARMUP_SHARE * steps);
  const { headLearningRate = headRateFor(steps) } = options;

  const { config, weights, tokenizerPaths, openTokenizer } = await openBertCheckpoint(encoder, { signal });
  const tokenize = await openTokenizer({ signal });
  const { layers, hiddenSize } = data.set.model;
  const folder = `${out}.training`;
  const sides = [
    ['train', data.train],
    ['held-out', data.heldOut],
  ] as const;
  const job: TrainingJob = {
    program: 'trigger',
    folder,
    repository: encoder,
    weightPaths: weights.paths,
    settings: { ...optimizer, headLearningRate },
    parts: ['delta'],
    optimizer,
    hardware: { ...hardwareOf(options, MICRO_BATCH), precision: 'f32' },
    task: {
      pooling: config.pooling,
      layers,
      hiddenSize,
      headLearningRate,
      cardKey: CARD_KEY,
      card: cardFor(data, 'finetune', { name: encoder.name, revision: encoder.revision, weights: 'f32' }),
      metadata: await encoderTexts(encoder, tokenizerPaths, config.pooling),
    },
    async prepare(inputs, { onProgress }) {
      let cut = 0;
      for (const [side, pairs] of sides) {
        for (const { text } of pairs) {
          const { ids, truncated } = tokenize(text);
          cut += Number(truncated);
          await inputs.addExample(side, { ids });
        }
      }
      if (cut > 0)
        monitor.onNote?.(`note: ${cut} question(s) are cut to the encoder's ${config.maxTokens} tokens.`);
      for (let layer = 0; layer < layers; layer++) {
        signal.throwIfAborted();
        for (const [side, pairs] of sides)
          await inputs.addDeltas(side, await data.set.readLayer(layer, pairs));
        onProgress?.({ label: 'Reading layers', unit: 'items', done: layer + 1, total: layers });
      }
      return { name: data.set.datasets.join(', '), tooLong: 0 };
    },
    deliver: (result) => onDisk('write', out, () => fs.rename(path.join(result, 'trigger.safetensors'), out)),
  };
  await runTrainingJob(job, monitor);
  await onDisk('write', folder, async () => {
    await fs.rename(path.join(folder, TRAINING_LOG_FILE), `${out}.${TRAINING_LOG_FILE}`);
    await fs.rmdir(folder);
  });
  return (await openTriggerFile(await fileSource(out))).card;
}
