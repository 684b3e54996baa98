import type { Question } from '../../core/question.ts';
import { type Run, RUN_VERSION, type Steering } from '../../core/run.ts';
import type { Settings } from '../../core/settings.ts';
import { openLab } from '../../lab/open.ts';
import { trainingWarnings } from '../../methods/lab.ts';
import { runMethod } from '../../methods/run.ts';
import { resolveSettings } from '../../methods/settings.ts';
import { browserHost, type SteeringInputs } from '../host.ts';
import type { JobContext } from '../job.ts';

export interface AskRequest extends SteeringInputs {
  question: Question;
  settings: Settings;
  carried?: Steering;
}

/** One method on one question. The whole draft is kept, for replay. */
export async function ask(
  { question, settings: given, carried, ...inputs }: AskRequest,
  { signal, onUpdate }: JobContext<Run>,
): Promise<Run> {
  const notes = new Set<string>();
  const lab = await openLab(browserHost(), inputs, { signal, onNote: (note) => notes.add(note) });
  const model = lab.engine.info;
  const settings = resolveSettings(given, model, lab);
  for (const warning of trainingWarnings(lab, [settings], [question])) notes.add(warning);
  const run = await runMethod({ ...lab, carried }, question, settings, {
    signal,
    keepDraft: true,
    keepDelta: true,
    onUpdate: (outcome) => onUpdate({ version: RUN_VERSION, model, question, settings, ...outcome }),
  });
  return run.steering && notes.size > 0 ? { ...run, steering: { ...run.steering, notes: [...notes] } } : run;
}
