import type { Encoder } from '../core/encoder.ts';
import { UserError } from '../core/errors.ts';
import { formatBytes } from '../core/progress.ts';
import type { Lab } from '../methods/lab.ts';
import type { ControlVector } from '../steering/control-vector.ts';
import { triggerOf } from '../steering/trigger/trigger.ts';
import type { TriggerFile } from '../steering/trigger/file.ts';
import { encoderBytes, type EncoderChoice, openEncoder } from './encoders.ts';
import { currentLab } from './session.ts';
import { triggerAt } from './trigger-shelf.ts';

/** What a job may take Δ from, besides the question's own pair. */
export interface SteeringInputs {
  vector?: ControlVector;
  /** A trigger's `place`. */
  trigger?: string;
}

export const encoderOf = ({ card, encoder }: TriggerFile): EncoderChoice => ({
  ...card.encoder,
  files: encoder,
});

/** Only a click that states the size may download an encoder, so a run refuses to. */
async function storedEncoder(file: TriggerFile, signal: AbortSignal): Promise<Encoder> {
  const bytes = await encoderBytes(encoderOf(file), signal);
  if (bytes === 0) return openEncoder(encoderOf(file), { signal });
  throw new UserError(
    'bad-input',
    `${file.name} reads questions with ${file.card.encoder.name} (${formatBytes(bytes)}). Click “Get the encoder” first.`,
  );
}

/** The loaded model, with the trigger or control vector of one job. */
export async function steeringLab(
  { vector, trigger }: SteeringInputs,
  signal: AbortSignal,
  onNote?: (note: string) => void,
): Promise<Lab> {
  const lab = { ...currentLab(), vector };
  if (trigger === undefined) return lab;
  const { file } = await triggerAt(trigger, { signal });
  return { ...lab, trigger: triggerOf(file, () => storedEncoder(file, signal), onNote) };
}
