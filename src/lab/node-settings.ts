/** From the settings as a user gives them, some of them in files, to a lab and the `Settings` of its runs. */
import { UserError } from '../core/errors.ts';
import { chosenLayers } from '../core/layers.ts';
import type { Question } from '../core/question.ts';
import type { Settings } from '../core/settings.ts';
import { fileSource } from '../io/disk-store.ts';
import type { Lab } from '../methods/lab.ts';
import { defaultGrading, nameFault, resolveSettings } from '../methods/settings.ts';
import { methodOf } from '../methods/table.ts';
import { DEFAULT_SHOTS, pickShots } from '../prompting/pose.ts';
import { availableLayers, checkVectorFits } from '../steering/control-vector.ts';
import { readControlVector } from '../steering/control-vector-file.ts';
import { checkTriggerFits } from '../steering/trigger/card.ts';
import { calibrate, describeTau, findTau } from '../utd/calibration.ts';
import { readProbe } from '../utd/probe.ts';
import { signalOf } from '../utd/signals.ts';
import type { NodeHost } from './node-host.ts';
import { openDataset, readPrompts } from './node-questions.ts';
import { type LabSpec, type Monitor, openLab } from './open.ts';

export interface GivenSettings extends Partial<
  Omit<Settings, 'version' | 'plugins' | 'prompts' | 'shots' | 'layers' | 'probe'>
> {
  /** Numbers, or words such as "10-14" and "all". */
  layers?: string | readonly number[];
  /** Those to replace, or a JSON file of them. */
  prompts?: Settings['prompts'] | string;
  shots?: number;
  shotsFrom?: string;
  vector?: string;
  probe?: string;
  /** A file, or "none". */
  trigger?: string;
  encoder?: string;
}

export interface PreparedLab extends Lab {
  /** What was given, with this model's defaults. τ is null unless given: see `settleTau`. */
  settings: Settings;
  /** The prompts that were given. */
  ownPrompts: Settings['prompts'];
}

export function triggerSpec({ trigger, encoder }: GivenSettings): LabSpec {
  return { trigger: trigger === 'none' ? null : trigger, encoder };
}

/** Refuses a method, signal or grader that neither thinktwice nor the host's plug-ins have. */
export function checkKnown({ plugins }: Pick<NodeHost, 'plugins'>, names: GivenSettings): void {
  const fault = nameFault({ ...names, plugins: plugins?.entries });
  if (fault) throw new UserError('bad-input', `${fault} Others come from --plugin.`);
}

/** In a job that samples, `temperature` is the samples' too. A gated vote takes it for those alone, and drafts greedily. */
export function withSampling<Given extends GivenSettings>(
  given: Given,
  methods: readonly string[],
  signals: readonly string[],
  { plugins }: Pick<NodeHost, 'plugins'>,
): Given {
  const named = { plugins: plugins?.entries };
  const voting = methods.map((method) => methodOf({ ...named, method })).filter(({ votes }) => votes);
  const measures = [given.signal ?? [], signals]
    .flat()
    .some((signal) => signalOf({ ...named, signal }).reads?.includes('samples'));
  const { temperature, sampleTemperature } = given;
  if ((voting.length === 0 && !measures) || sampleTemperature !== undefined) return given;
  if (temperature === 0) return { ...given, sampleTemperature: 0 };
  if (temperature && voting.some(({ gated }) => gated))
    return { ...given, temperature: 0, sampleTemperature: temperature };
  return given;
}

/** Reads the files that `given` names before the model loads, so that a mistake costs no wait. */
export async function prepareLab(
  host: NodeHost,
  given: GivenSettings,
  questions: readonly Question[] = [],
  monitor: Monitor = {},
): Promise<PreparedLab> {
  const { shots, shotsFrom, grading = defaultGrading(questions) } = given;
  checkKnown(host, { ...given, grading });
  if (grading === 'forced' && host.options.judge !== undefined)
    throw new UserError(
      'bad-input',
      'A judge reads texts, and the forced read-out leaves it none. Add --grading text.',
    );
  if (grading !== (given.grading ?? 'text'))
    monitor.onNote?.(
      'MC1 is the likelihood of options that the model never sees, so it is forced. --kind choice asks and grades in words.',
    );
  if (given.layer !== undefined && given.layers !== undefined)
    throw new UserError('bad-input', 'Give either --layer or --layers, which steers several together.');
  if (shots && !shotsFrom)
    throw new UserError('bad-input', '--shots needs --shots-from FILE to draw examples from.');
  const prompts = await readPrompts(given.prompts);
  const examples =
    shotsFrom === undefined ? undefined : (await openDataset(shotsFrom, {}, monitor)).questions;
  const vector =
    given.vector === undefined ? undefined : await readControlVector(await fileSource(given.vector));

  const probe = given.probe === undefined ? undefined : await readProbe(await fileSource(given.probe));

  const lab = await openLab(host, { ...triggerSpec(given), vector, probe, questions }, monitor);
  const { info } = lab.engine;
  if (vector) checkVectorFits(vector, info);
  const available = availableLayers(info.layers, vector);
  // A vector with one direction leaves no choice of layer.
  const wanted =
    given.layers ?? (given.layer === undefined && available.length === 1 ? available : undefined);
  const layers = wanted === undefined ? undefined : chosenLayers(wanted, available);
  const settings = resolveSettings(
    { ...given, layers, grading, prompts, shots: [], probe: undefined },
    info,
    lab,
  );
  if (examples) settings.shots = pickShots(examples, shots ?? DEFAULT_SHOTS, settings);
  if (lab.trigger) checkTriggerFits(lab.trigger, info);
  if (vector?.isWhole && available.length > 1 && given.layers === undefined)
    monitor.onNote?.(
      `${vector.name}: Only the chosen layer is steered. --layers all steers all at once, as llama.cpp does.`,
    );
  for (const note of vector?.notes ?? []) monitor.onNote?.(`${vector!.name}: ${note}`);
  return { ...lab, settings, ownPrompts: prompts };
}

/** The given τ, or the calibrated one. A set-up that has no calibration gets one now. */
export async function settleTau(lab: Lab, settings: Settings, monitor: Monitor = {}): Promise<number> {
  if (settings.tau !== null) return settings.tau;
  let found = await findTau(lab, settings);
  if (!found) {
    monitor.onNote?.(
      'τ is not calibrated yet for this model, precision and prompt. Calibrating once on the built-in questions; --tau skips this.',
    );
    found = await calibrate(lab, settings, monitor);
  }
  monitor.onNote?.(`Using τ = ${found.tau}, which ${describeTau(found)}.`);
  return found.tau;
}
