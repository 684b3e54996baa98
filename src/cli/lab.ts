import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { UserError } from '../core/errors.ts';
import type { Question } from '../core/question.ts';
import type { Settings } from '../core/settings.ts';
import { diskStore, fileSource } from '../io/disk-store.ts';
import { cacheFolder, packageRoot } from '../io/node-paths.ts';
import type { Lab } from '../methods/lab.ts';
import { defaultGrading } from '../methods/settings.ts';
import { checkVectorFits } from '../steering/control-vector.ts';
import { readControlVector } from '../steering/control-vector-file.ts';
import { checkTriggerFits } from '../steering/trigger/card.ts';
import { calibrate, describeTau, findTau } from '../utd/calibration.ts';
import { type Calibrations, calibrationStore, SHIPPED_CALIBRATIONS } from '../utd/calibration-store.ts';
import { type CodeFlags, openCodeRunner } from './code-runner.ts';
import { type ModelFlags, openEngine } from './engine.ts';
import { type JudgeFlags, openJudge, type OpenJudge } from './judge.ts';
import { printNote } from './print.ts';
import { progressPrinter } from './progress.ts';
import { readSettingsFlags, type SettingsFlags } from './settings-flags.ts';
import { openToxicity, type ToxicityFlags } from './toxicity.ts';
import { openNamedTrigger, openStarter } from './trigger.ts';

export type LabFlags = ModelFlags & SettingsFlags & CodeFlags & ToxicityFlags & JudgeFlags;

export interface OpenLab extends Lab {
  /** What the flags say, with this model's defaults. τ is null unless given: see `settleTau`. */
  settings: Settings;
  /** Those that `--prompts` gave. */
  ownPrompts: Settings['prompts'];
  dispose(): Promise<void>;
}

export const SHIPPED_CALIBRATIONS_FILE = path.join(packageRoot(), 'public', SHIPPED_CALIBRATIONS);

export function openCalibrations(): Calibrations {
  return calibrationStore(diskStore(cacheFolder()), () => readFile(SHIPPED_CALIBRATIONS_FILE, 'utf8'));
}

/** Loads the model, and the graders that the `graded` questions need. */
export async function openLab(flags: LabFlags, graded: readonly Question[] = []): Promise<OpenLab> {
  const has = (kind: Question['kind']): boolean => graded.some((question) => question.kind === kind);
  const runCode = has('code') ? openCodeRunner(flags) : undefined;
  const grading = flags.grading ?? defaultGrading(graded);
  if (grading === 'forced' && flags.judge !== undefined)
    throw new UserError(
      'bad-input',
      'A judge reads texts, and the forced read-out leaves it none. Add --grading text.',
    );
  if (grading !== (flags.grading ?? 'text'))
    printNote(
      'MC1 is the likelihood of options that the model never sees, so it is forced. --kind choice asks and grades in words.',
    );
  const { ownPrompts, settingsFor } = await readSettingsFlags({ ...flags, grading });
  const vector =
    flags.vector === undefined ? undefined : await readControlVector(await fileSource(flags.vector));
  let trigger = await openNamedTrigger(flags);
  const calibrations = openCalibrations();

  const engine = await openEngine(flags);
  let judge: OpenJudge | undefined;
  const dispose = async (): Promise<void> =>
    void (await Promise.all([engine.dispose(), trigger?.dispose(), judge?.dispose?.()]));
  try {
    trigger ??= await openStarter(engine.info.name, flags);
    judge = await openJudge(flags);
    const lab: Lab = { engine, vector, trigger, runCode, judge, calibrations };
    const settings = settingsFor(lab);
    if (trigger) checkTriggerFits(trigger, engine.info);
    if (vector) checkVectorFits(vector, engine.info);
    for (const note of vector?.notes ?? []) console.error(`${vector!.name}: ${note}`);
    return {
      ...lab,
      toxicity: has('continuation') ? await openToxicity(flags) : undefined,
      settings,
      ownPrompts,
      dispose,
    };
  } catch (error) {
    await dispose();
    throw error;
  }
}

/** The given τ, or the calibrated one. A set-up that has no calibration gets one now. */
export async function settleTau(lab: Lab, settings: Settings, signal?: AbortSignal): Promise<number> {
  if (settings.tau !== null) return settings.tau;
  let found = await findTau(lab, settings);
  if (!found) {
    console.error(
      'τ is not calibrated yet for this model, precision and prompt. Calibrating once on the built-in questions; --tau skips this.',
    );
    found = await calibrate(lab, settings, { signal, onProgress: progressPrinter() });
  }
  console.error(`Using τ = ${found.tau}, which ${describeTau(found)}.`);
  return found.tau;
}
