import type { Command } from 'commander';
import { UserError } from '../../core/errors.ts';
import type { Question } from '../../core/question.ts';
import type { Settings } from '../../core/settings.ts';
import { fileSource } from '../../io/disk-store.ts';
import { withOutputFile } from '../../io/output-file.ts';
import { type HostOptions, type NodeHost, withNodeHost } from '../../lab/node-host.ts';
import { typedQuestion } from '../../lab/node-questions.ts';
import { type GivenSettings, prepareLab, triggerSpec } from '../../lab/node-settings.ts';
import { openTrigger } from '../../lab/open.ts';
import { resolveSettings } from '../../methods/settings.ts';
import { DEFAULT_MODEL } from '../../models/catalog.ts';
import { questionText } from '../../prompting/pose.ts';
import { Session } from '../../prompting/session.ts';
import {
  checkExportable,
  readControlVector,
  writeControlVector,
} from '../../steering/control-vector-file.ts';
import { deltaFor } from '../../steering/delta.ts';
import type { TriggerCard } from '../../steering/trigger/card.ts';
import { roundToF16, steerOf } from '../../steering/vectors.ts';
import { listOf, oneOf, parseIndex } from '../flags.ts';
import { addModelOptions } from '../model-flags.ts';
import { addQuestionOptions, type QuestionFlags } from '../question-flags.ts';
import { addSettingsOptions } from '../settings-flags.ts';
import { printing, printNote } from '../terminal.ts';

type Flags = HostOptions & Omit<GivenSettings, 'layer'> & QuestionFlags & { out: string; layer?: number[] };

/** Where Δ comes from. A trigger needs no language model. */
interface Origin {
  model: TriggerCard['model'];
  settings: Settings;
  deltaAt(layer: number): Promise<Float32Array>;
}

const A_VECTOR = {
  what: 'a control vector',
  check: async (file: string) => readControlVector(await fileSource(file)),
};

async function openOrigin(
  host: NodeHost,
  question: Question | undefined,
  flags: GivenSettings,
): Promise<Origin> {
  const { source, alpha, options } = flags;
  if (!question && source && source !== 'mean')
    throw new UserError('bad-input', `--source ${source} needs a question.`);
  const { model: name = DEFAULT_MODEL } = host.options;
  const trigger =
    source === 'pair' ? undefined : await openTrigger(host, triggerSpec(flags), name, printing());
  if (trigger) {
    const { model } = trigger.card;
    const settings = resolveSettings({ alpha, options: options ?? trigger.card.settings.options }, model);
    const deltaAt = async (layer: number): Promise<Float32Array> =>
      question && source !== 'mean'
        ? trigger.predict(questionText(question, settings), layer)
        : trigger.mean[layer]!;
    return { model, settings, deltaAt };
  }
  if (!question || (source && source !== 'pair')) {
    throw new UserError(
      'bad-input',
      `There is no trigger for ${name}. Give --trigger FILE, or a question with --source pair.`,
    );
  }
  const lab = await prepareLab(host, { ...flags, trigger: 'none' }, [], printing());
  const { engine, settings } = lab;
  const deltaAt = async (layer: number): Promise<Float32Array> =>
    (await deltaFor(new Session(lab, question, { ...settings, layer }))).delta;
  return { model: engine.info, settings, deltaAt };
}

async function exportVector(text: string | undefined, { layer: layers, ...flags }: Flags): Promise<void> {
  checkExportable(layers ?? []);
  const question = text === undefined ? undefined : typedQuestion(text, flags.choice, flags.answer);
  await withOutputFile(flags.out, A_VECTOR, (write) =>
    withNodeHost(flags, async (host) => {
      const { model, settings, deltaAt } = await openOrigin(host, question, flags);
      const directions = new Map<number, Float32Array>();
      for (const layer of layers ?? [settings.layer]) {
        const checked = resolveSettings({ ...settings, layer }, model);
        directions.set(layer, steerOf(roundToF16(await deltaAt(layer)), checked, 0).vector);
      }
      await write([writeControlVector(directions, model.architecture)]);
      printNote(
        `Wrote ${flags.out}: α·Δ with α = ${settings.alpha}, for layer ${[...directions.keys()].join(', ')} of ${model.name}.`,
      );
    }),
  );
}

export function register(program: Command): void {
  const command = program
    .command('export-vector')
    .argument('[question]', "without one, the trigger's mean Δ is written")
    .requiredOption('--out <file>', 'the GGUF file to write')
    .option(
      '--layer <list>',
      'llama.cpp steers all that are listed (default: half the depth)',
      listOf(parseIndex),
    )
    .option('--source <name>', 'trigger, pair or mean', oneOf(['trigger', 'pair', 'mean']));
  addQuestionOptions(command);
  addModelOptions(command);
  addSettingsOptions(command, {
    only: ['trigger', 'encoder', 'alpha', 'options', 'pool', 'maxTokens', 'system', 'prompts'],
  }).action(exportVector);
}
