/** The jobs of Deliberate and Steer: one question's run, and the τ and Δ that it takes. */
import { steersIn } from '../../core/engine.ts';
import { layersOf } from '../../core/layers.ts';
import type { Question } from '../../core/question.ts';
import { type Run, RUN_VERSION, type Steering } from '../../core/run.ts';
import type { Settings } from '../../core/settings.ts';
import { blobSource } from '../../io/source.ts';
import { openLab } from '../../lab/open.ts';
import { trainingWarnings } from '../../methods/lab.ts';
import { runMethod } from '../../methods/run.ts';
import { resolveSettings } from '../../methods/settings.ts';
import { Session, type Written } from '../../prompting/session.ts';
import type { ControlVector } from '../../steering/control-vector.ts';
import {
  checkExportable,
  readControlVector,
  type VectorFormat,
  vectorFileParts,
} from '../../steering/control-vector-file.ts';
import { deltaFor } from '../../steering/delta.ts';
import { steerOf } from '../../steering/vectors.ts';
import { calibrate as calibrateLab, findTau } from '../../utd/calibration.ts';
import type { Calibration } from '../../utd/calibration-store.ts';
import { browserHost, currentLab, type SteeringInputs } from '../host.ts';
import { type JobContext, REPORT_MILLISECONDS, throttle } from '../job.ts';
import { type RunPiece, tokenSender } from '../run-stream.ts';

export interface AskRequest extends SteeringInputs {
  question: Question;
  settings: Settings;
  carried?: Steering;
  written?: Written[];
}

/** One method on one question. The whole draft is kept, for replay. The result's tokens come among the updates. */
export async function ask(
  { question, settings: given, carried, written, ...inputs }: AskRequest,
  { signal, send }: JobContext<RunPiece>,
): Promise<Run> {
  const notes = new Set<string>();
  const lab = await openLab(browserHost(), inputs, { signal, onNote: (note) => notes.add(note) });
  const model = lab.engine.info;
  const settings = resolveSettings(given, model, lab);
  for (const warning of trainingWarnings(lab, [settings], [question])) notes.add(warning);
  const sendTokens = tokenSender(send);
  let isOver = false;
  const onUpdate = throttle((run: Run) => isOver || send({ run: sendTokens(run) }), REPORT_MILLISECONDS);
  const whole = await runMethod({ ...lab, carried }, question, settings, {
    signal,
    written,
    keepDraft: true,
    keepDelta: true,
    onUpdate: (outcome) => onUpdate({ version: RUN_VERSION, model, question, settings, ...outcome }),
  });
  isOver = true;
  const run = sendTokens(whole);
  return run.steering && notes.size > 0 ? { ...run, steering: { ...run.steering, notes: [...notes] } } : run;
}

/** The user's own or the shipped calibration of the loaded model under these settings. */
export async function findCalibration(settings: Settings): Promise<Calibration | undefined> {
  return (await findTau(currentLab(), settings))?.calibration;
}

export async function calibrate(
  { settings, probe }: Pick<AskRequest, 'settings' | 'probe'>,
  watch: JobContext,
): Promise<Calibration> {
  return (await calibrateLab({ ...currentLab(), probe }, settings, watch)).calibration;
}

/** The Δ that `ask` steers with for the same request: rounded to f16, and before α. */
export async function delta(request: AskRequest, { signal }: JobContext): Promise<Float32Array> {
  const lab = await openLab(browserHost(), request, { signal });
  const settings = resolveSettings(request.settings, lab.engine.info, lab);
  return (await deltaFor(new Session(lab, request.question, settings, { signal }))).delta;
}

/** That request's α·Δ, as a control vector's file. */
export async function exportVector(
  request: AskRequest & { format: VectorFormat },
  context: JobContext,
): Promise<Blob> {
  checkExportable(layersOf(request.settings), request.format);
  const steers = steersIn({ steer: steerOf(await delta(request, context), request.settings, 0) });
  const directions = new Map(steers.map(({ layer, vector }) => [layer, vector]));
  return new Blob(vectorFileParts(directions, currentLab().engine.info, request.format) as BlobPart[]);
}

export function vector(file: File): Promise<ControlVector> {
  return readControlVector(blobSource(file.name, file));
}
