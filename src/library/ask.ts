import { z } from 'zod';
import { UserError } from '../core/errors.ts';
import { choiceLetter } from '../core/question.ts';
import { type Run, RUN_VERSION } from '../core/run.ts';
import { validate } from '../core/validate.ts';
import { typedQuestion } from '../lab/node-questions.ts';
import { prepareLab, settleTau, withSampling } from '../lab/node-settings.ts';
import { checkRunnable, trainingWarnings } from '../methods/lab.ts';
import { runMethod } from '../methods/run.ts';
import { withPluginsInUse } from '../methods/settings.ts';
import { methodOf } from '../methods/table.ts';
import type { CallContext } from './lab.ts';
import { type Given, listOrNone } from './options.ts';
import type { AskOptions } from './types.ts';

/** A run that failed on the way. `run` holds the phases that were finished. */
export class RunError extends UserError {
  constructor(readonly run: Run) {
    super(run.error!.code, run.error!.message);
  }
}

/** Beside choices a number is an index, as in a run's question. One that could mean two options is refused. */
function keyOf({ choices = [], answer }: Pick<AskOptions, 'choices' | 'answer'>): string | undefined {
  if (typeof answer !== 'number' || choices.length === 0) return answer?.toString();
  const byText = choices.findIndex((text) => text.trim() === String(answer));
  if (answer in choices && [-1, answer].includes(byText)) return choiceLetter(answer);
  throw new UserError(
    'bad-input',
    `Beside choices, a number is an index from 0 to ${choices.length - 1}, and ${answer} is ${answer in choices ? "another option's text too" : 'none'}. Give the option's letter or text as a string.`,
  );
}

export async function ask(
  { host, monitor, plugins }: CallContext,
  text: string,
  { choices, answer, keepDraft, keepDelta, onUpdate, ...given }: Given<AskOptions>,
): Promise<Run> {
  validate(z.string(), text, 'The question');
  const question = typedQuestion(text, listOrNone(choices), keyOf({ choices, answer }));
  const lab = await prepareLab(
    host(),
    withSampling(given, [given.method ?? []].flat(), [], { plugins }),
    [],
    monitor,
  );
  const settings = withPluginsInUse(lab.settings);
  checkRunnable(lab, question, settings);
  for (const warning of trainingWarnings(lab, [settings], [question])) monitor.onNote?.(warning);
  if (methodOf(settings).gated) settings.tau = await settleTau(lab, settings, monitor);
  // An answer key must not change what is sent, unless the user wrote a prompt for such questions.
  if (question.kind === 'number' || question.kind === 'text') {
    settings.prompts = { ...settings.prompts, open: '{question}', number: '{question}', ...lab.ownPrompts };
  }
  const head = { version: RUN_VERSION, model: lab.engine.info, question, settings } as const;
  const run = await runMethod(lab, question, settings, {
    signal: monitor.signal,
    keepDraft,
    keepDelta,
    onUpdate: onUpdate && ((outcome) => onUpdate({ ...head, ...outcome })),
  });
  // A copy, so that what the caller changes reaches no cache and no later run.
  const own = JSON.parse(JSON.stringify(run)) as Run;
  if (run.error) throw new RunError(own);
  return own;
}
