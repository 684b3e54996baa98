/** Fine-tunes a language model in trainer/, and leaves an ordinary PEFT adapter or Hugging Face folder. */
import fs from 'node:fs/promises';
import path from 'node:path';
import { UserError } from '../core/errors.ts';
import { isCommit } from '../core/model-info.ts';
import type { Settings } from '../core/settings.ts';
import { TUNING_FILE, TUNING_VERSION } from '../core/tuning.ts';
import { diskStore } from '../io/disk-store.ts';
import { onDisk } from '../io/disk.ts';
import { expandHome } from '../io/node-paths.ts';
import type { Repository } from '../io/repository.ts';
import { openModelFiles } from '../lab/node-models.ts';
import { readPrompts } from '../lab/node-questions.ts';
import { defaultSettings } from '../methods/settings.ts';
import { parameterCount } from '../models/architectures/table.ts';
import { openCheckpoint } from '../models/checkpoint.ts';
import { LOSS_PARTS } from './examples.ts';
import { runTrainingJob, type TrainingJob, type TrainingMonitor } from './job.ts';
import type { TrainingHistory } from './log.ts';
import {
  hardwareOf,
  type HardwareOptions,
  LORA_SETTINGS,
  optimizerSchema,
  resolveSftSettings,
  type SftPreset,
  type SftSettings,
  stepCount,
} from './settings.ts';
import { note, openSftData, type SftDataOptions, writeSftExamples } from './sft-data.ts';

/** The paper's, for each GPU. */
const MICRO_BATCH = 4;
const TOKENIZER_FILES = [
  'tokenizer.json',
  'tokenizer_config.json',
  'special_tokens_map.json',
  'chat_template.jinja',
];
/** Moved last: without its config, a half-filled folder loads nowhere. */
const CONFIG_FILE = /^(adapter_)?config\.json$/;

export interface SftOptions extends Partial<SftSettings>, HardwareOptions, SftDataOptions {
  out: string;
  model?: string;
  revision?: string;
  preset?: SftPreset;
  system?: string;
  prompts?: string;
  options?: Settings['options'];
}

async function copyTokenizer(repository: Repository, folder: string): Promise<void> {
  const paths = TOKENIZER_FILES.filter((file) => repository.files.has(file));
  for (const [at, source] of (await repository.open(paths)).entries())
    await diskStore(folder).write(paths[at]!, await source.read(0, source.size));
}

/** Starts or resumes the job. A stop rejects with an `AbortError`. */
export async function trainSft(
  file: string,
  given: SftOptions,
  monitor: TrainingMonitor,
): Promise<TrainingHistory> {
  const { signal } = monitor;
  const folder = given.out;
  const settings = resolveSftSettings(given, given.preset);
  const { full, target, rank, loraAlpha, modules } = settings;
  if (full && LORA_SETTINGS.some((name) => given[name] !== undefined))
    throw new UserError(
      'bad-input',
      '--full trains no adapter, so leave out --rank, --lora-alpha and --modules.',
    );
  const hardware = hardwareOf(given, MICRO_BATCH);
  const prompts = await readPrompts(given.prompts);
  const data = await openSftData(file, given, monitor);

  const { repository } = await openModelFiles(given, monitor);
  const { name, revision } = repository;
  const { config, weights, openChat } = await openCheckpoint(repository, { signal });
  if (!config)
    throw new UserError(
      'unsupported-model',
      `${name} is a GGUF file. Train on the checkpoint that it was made from.`,
    );
  const { architecture, layers, hiddenSize } = config;
  settings.maxLength = Math.min(settings.maxLength, config.contextLength);
  const options = given.options ?? defaultSettings({ layers, parameters: parameterCount(config) }).options;
  const student = {
    chat: await openChat({ signal }),
    system: given.system ?? null,
    settings,
    wording: { prompts, options },
  };
  const onHub = isCommit(revision);
  let trainedOn: string[] = [];

  const job: TrainingJob = {
    program: 'sft',
    folder,
    repository,
    weightPaths: weights.paths,
    settings,
    parts: LOSS_PARTS[target],
    optimizer: optimizerSchema.parse(settings),
    hardware,
    task: {
      baseName: onHub ? name : path.resolve(expandHome(given.model!)),
      baseRevision: onHub ? revision : null,
      lora: full ? null : { rank, alpha: loraAlpha, modules },
    },
    async prepare(inputs, watch) {
      const written = await writeSftExamples(data, student, inputs, watch);
      trainedOn = written.trainedOn;
      const steps = stepCount(settings, inputs.counts.train);
      if (settings.warmup >= steps)
        note(
          monitor,
          `all ${steps} steps fall within the warm-up of ${settings.warmup}. Lower --warmup or --batch.`,
        );
      return { name: data.name, tooLong: written.tooLong };
    },
    async deliver(result) {
      const tuning = {
        version: TUNING_VERSION,
        protocol: target === 'trace' ? 'trained' : 'prompted',
        base: { name, revision, architecture, layers, hiddenSize },
        data: data.name,
        settings: { ...settings, system: student.system },
        trainedOn,
      };
      await diskStore(result).write(TUNING_FILE, new TextEncoder().encode(`${JSON.stringify(tuning)}\n`));
      if (full) await copyTokenizer(repository, result);
      // PEFT's model card is an empty form.
      const files = (await fs.readdir(result)).filter((each) => each !== 'README.md');
      for (const each of files.sort((a, b) => Number(CONFIG_FILE.test(a)) - Number(CONFIG_FILE.test(b))))
        await onDisk('write', folder, () => fs.rename(path.join(result, each), path.join(folder, each)));
    },
  };
  return runTrainingJob(job, monitor);
}
