/** A question's α·Δ, or a trigger's mean, as a control vector for other runtimes. */
import { range } from 'd3-array';
import { steersIn } from '../core/engine.ts';
import { UserError } from '../core/errors.ts';
import { chosenLayers } from '../core/layers.ts';
import type { Question } from '../core/question.ts';
import type { Settings } from '../core/settings.ts';
import { fileSource } from '../io/disk-store.ts';
import { withOutputFile } from '../io/output-file.ts';
import { resolveSettings } from '../methods/settings.ts';
import { DEFAULT_MODEL } from '../models/catalog.ts';
import { questionText } from '../prompting/pose.ts';
import { Session } from '../prompting/session.ts';
import {
  checkExportable,
  formatOf,
  readControlVector,
  vectorFileParts,
} from '../steering/control-vector-file.ts';
import { deltaFor } from '../steering/delta.ts';
import type { TriggerCard } from '../steering/trigger/card.ts';
import { roundToF16, steerOf } from '../steering/vectors.ts';
import type { NodeHost } from './node-host.ts';
import { type GivenSettings, prepareLab, triggerSpec } from './node-settings.ts';
import { type Monitor, openTrigger } from './open.ts';

/** Where Δ comes from. A trigger needs no language model. */
interface Origin {
  model: TriggerCard['model'];
  settings: Settings;
  deltaAt(layer: number): Promise<Float32Array>;
}

export const A_VECTOR = {
  what: 'a control vector',
  check: async (file: string) => readControlVector(await fileSource(file)),
};

async function openOrigin(
  host: NodeHost,
  question: Question | undefined,
  given: GivenSettings,
  monitor: Monitor,
): Promise<Origin> {
  const { source, alpha, options } = given;
  if (!question && source && source !== 'mean')
    throw new UserError('bad-input', `--source ${source} needs a question.`);
  const { model: name = DEFAULT_MODEL } = host.options;
  const trigger = source === 'pair' ? undefined : await openTrigger(host, triggerSpec(given), name, monitor);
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
  const lab = await prepareLab(host, { ...given, trigger: 'none' }, [], monitor);
  const { engine, settings } = lab;
  const deltaAt = async (layer: number): Promise<Float32Array> =>
    (await deltaFor(new Session(lab, question, { ...settings, layer }))).delta;
  return { model: engine.info, settings, deltaAt };
}

export async function exportVector(
  host: NodeHost,
  question: Question | undefined,
  { out, layers, ...given }: GivenSettings & { out: string },
  monitor: Monitor,
): Promise<void> {
  const format = formatOf(out);
  checkExportable(chosenLayers(layers ?? [], []), format);
  await withOutputFile(out, A_VECTOR, async (write) => {
    const { model, settings, deltaAt } = await openOrigin(host, question, given, monitor);
    const directions = new Map<number, Float32Array>();
    for (const layer of chosenLayers(
      layers ?? [settings.layer],
      range(format === 'gguf' ? 1 : 0, model.layers),
    )) {
      const checked = resolveSettings({ ...settings, layer }, model);
      directions.set(
        layer,
        steersIn({ steer: steerOf(roundToF16(await deltaAt(layer)), checked, 0) })[0]!.vector,
      );
    }
    await write(vectorFileParts(directions, model, format));
    monitor.onNote?.(
      `Wrote ${out}: α·Δ with α = ${settings.alpha}, for layer ${[...directions.keys()].join(', ')} of ${model.name}.`,
    );
  });
}
