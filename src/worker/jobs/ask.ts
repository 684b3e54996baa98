import type { Question } from '../../core/question.ts';
import { type Run, RUN_VERSION } from '../../core/run.ts';
import type { Settings } from '../../core/settings.ts';
import { runMethod } from '../../experiments/methods.ts';
import { resolveSettings } from '../../experiments/settings.ts';
import type { ControlVector } from '../../steering/control-vector.ts';
import type { JobContext } from '../job.ts';
import { currentLab } from '../session.ts';

interface Request {
  question: Question;
  settings: Settings;
  vector?: ControlVector;
}

/** One method on one question. The whole draft is kept, for replay. */
export function ask(
  { question, settings: given, vector }: Request,
  { signal, onUpdate }: JobContext<Run>,
): Promise<Run> {
  const lab = { ...currentLab(), vector };
  const model = lab.engine.info;
  const settings = resolveSettings(given, model, lab);
  return runMethod(lab, question, settings, {
    signal,
    keepDraft: true,
    onUpdate: (outcome) => onUpdate({ version: RUN_VERSION, model, question, settings, ...outcome }),
  });
}
