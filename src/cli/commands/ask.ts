import type { Command } from 'commander';
import { UserError } from '../../core/errors.ts';
import type { Question } from '../../core/question.ts';
import type { Run } from '../../core/run.ts';
import { checkRunnable, runMethod } from '../../experiments/methods.ts';
import { METHOD_INFO } from '../../experiments/settings.ts';
import { triggerWarnings } from '../../experiments/trigger/use.ts';
import { addModelOptions } from '../engine.ts';
import { type LabFlags, type OpenLab, openLab, settleTau } from '../lab.ts';
import { printNote } from '../report-output.ts';
import { runPrinter } from '../run-printer.ts';
import { addSettingsOptions } from '../settings-flags.ts';
import { addQuestionOptions, type QuestionFlags, typedQuestion } from '../typed-question.ts';

type Flags = LabFlags & QuestionFlags & { json?: boolean };

async function ask(lab: OpenLab, question: Question, flags: Flags): Promise<Run> {
  const settings = { ...lab.settings };
  checkRunnable(lab, question, settings);
  triggerWarnings(lab, [settings], [question]).forEach(printNote);
  if (METHOD_INFO[settings.method].gated) settings.tau = await settleTau(lab, settings);
  // An answer key must not change what is sent.
  if (question.kind === 'number' || question.kind === 'text') {
    settings.prompts = { ...settings.prompts, open: '{question}', number: '{question}' };
  }
  const { stdout } = process;
  const printer = flags.json
    ? undefined
    : runPrinter(settings, (text) => stdout.write(text), stdout.isTTY && stdout.hasColors());
  const run = await runMethod(lab, question, settings, { onUpdate: printer?.update });
  if (printer) printer.finish(run);
  else console.log(JSON.stringify(run));
  return run;
}

export function register(program: Command): void {
  const command = program
    .command('ask')
    .description('put one question to a model, with one method')
    .argument('<question>', 'without --choice, it is sent exactly as typed')
    .option('--json', 'print the whole run as JSON');
  addQuestionOptions(command);
  addModelOptions(command);
  addSettingsOptions(command);
  command.action(async (text: string, flags: Flags) => {
    const question = typedQuestion(text, flags);
    const lab = await openLab(flags);
    const { error } = await ask(lab, question, flags).finally(lab.dispose);
    if (error) throw new UserError(error.code, error.message);
  });
}
