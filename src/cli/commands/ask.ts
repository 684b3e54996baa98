import type { Command } from 'commander';
import { UserError } from '../../core/errors.ts';
import type { Question } from '../../core/question.ts';
import type { Run } from '../../core/run.ts';
import { checkRunnable, trainingWarnings } from '../../methods/lab.ts';
import { runMethod } from '../../methods/run.ts';
import { methodOf } from '../../methods/table.ts';
import { addModelOptions } from '../engine.ts';
import { addJudgeOptions } from '../judge.ts';
import { type LabFlags, openLab, type OpenLab, settleTau } from '../lab.ts';
import { addLinkOptions, type LinkFlags, linkTo } from '../link.ts';
import { printNote } from '../print.ts';
import { runPrinter } from '../run-printer.ts';
import { addSettingsOptions } from '../settings-flags.ts';
import { writeStyled } from '../terminal.ts';
import { addQuestionOptions, type QuestionFlags, typedQuestion } from '../typed-question.ts';

type Flags = LabFlags & QuestionFlags & LinkFlags & { json?: boolean };

async function ask(lab: OpenLab, question: Question, flags: Flags): Promise<Run> {
  const settings = { ...lab.settings };
  checkRunnable(lab, question, settings);
  trainingWarnings(lab, [settings], [question]).forEach(printNote);
  if (methodOf(settings).gated) settings.tau = await settleTau(lab, settings);
  // An answer key must not change what is sent, unless the user wrote a prompt for such questions.
  if (question.kind === 'number' || question.kind === 'text') {
    settings.prompts = { ...settings.prompts, open: '{question}', number: '{question}', ...lab.ownPrompts };
  }
  const { stdout } = process;
  const printer = flags.json
    ? undefined
    : runPrinter(settings, (text) => writeStyled(stdout, text), stdout.isTTY && stdout.hasColors());
  const linked = flags.link || flags.site !== undefined;
  const options = { onUpdate: printer?.update, keepDraft: linked, keepDelta: linked };
  const run = await runMethod(lab, question, settings, options);
  printer?.finish(run);
  const link = linked && !run.error ? await linkTo(run, flags.site) : undefined;
  if (!printer) console.log(JSON.stringify({ ...run, link }));
  else if (link) console.log(`\n${link}`);
  return run;
}

export function register(program: Command): void {
  const command = program
    .command('ask')
    .argument('<question>', 'without --choice, it is sent exactly as typed')
    .option('--json', 'print the whole run as JSON');
  addLinkOptions(command);
  addQuestionOptions(command);
  addModelOptions(command);
  addSettingsOptions(command);
  addJudgeOptions(command);
  command.action(async (text: string, flags: Flags) => {
    const question = typedQuestion(text, flags);
    const lab = await openLab(flags);
    const { error } = await ask(lab, question, flags).finally(lab.dispose);
    if (error) throw new UserError(error.code, error.message);
  });
}
