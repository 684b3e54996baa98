import { type Command, InvalidArgumentError } from 'commander';
import type { Run } from '../../core/run.ts';
import type { HostOptions } from '../../lab/node-host.ts';
import type { GivenSettings } from '../../lab/node-settings.ts';
import { RunError } from '../../library/ask.ts';
import { optionsFor } from '../../library/options.ts';
import { HOST, PORT } from '../../server/address.ts';
import { encodeLink, SHAREABLE_LENGTH } from '../../share/link.ts';
import { neededFiles, snapshotOf, tabFor } from '../../share/snapshot.ts';
import { labFor } from '../lab.ts';
import { addJudgeOptions, addModelOptions } from '../model-flags.ts';
import { addQuestionOptions, type QuestionFlags } from '../question-flags.ts';
import { runPrinter, type RunPrinter } from '../run-printer.ts';
import { addPluginOption, addSettingsOptions } from '../settings-flags.ts';
import { printNote, writeStyled } from '../terminal.ts';

const LOCAL_SITE = `http://${HOST}:${PORT}/`;

type Flags = HostOptions & GivenSettings & QuestionFlags & { link?: boolean; site?: string; json?: boolean };

function parseSite(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol))
    throw new InvalidArgumentError('Give the address of the page, with its https://.');
  // Without any password or query that the address came with.
  return url.origin + url.pathname;
}

function addLinkOptions(command: Command): Command {
  return command
    .option('--link', 'also print a link that shows the result in the page')
    .option(
      '--site <url>',
      `the page that the link opens; implies --link (default: ${LOCAL_SITE})`,
      parseSite,
    );
}

async function linkTo(run: Run, site = LOCAL_SITE): Promise<string> {
  const { model, question, settings } = run;
  const scene = { model, question, settings, runs: [run], signals: [settings.signal] };
  const link = site + (await encodeLink({ tab: tabFor(settings), snapshot: snapshotOf(scene) }));
  const needed = neededFiles(scene);
  if (needed.length > 0) printNote(`To rerun the link, its receiver needs ${needed.join(' and ')}.`);
  if (link.length > SHAREABLE_LENGTH)
    printNote(`The link has ${link.length} characters. It opens, but a chat app may cut it short.`);
  return link;
}

async function ask(text: string, flags: Flags): Promise<void> {
  const { stdout } = process;
  let printer: RunPrinter | undefined;
  // The settings are known once the model has loaded and τ is settled.
  const printerOf = ({ settings }: Run): RunPrinter =>
    (printer ??= runPrinter(
      settings,
      (text) => writeStyled(stdout, text),
      stdout.isTTY && stdout.hasColors(),
    ));
  const linked = flags.link || flags.site !== undefined;
  const lab = labFor(flags);
  const run = await lab
    .ask(text, {
      ...optionsFor('ask', flags),
      choices: flags.choice,
      keepDraft: linked,
      keepDelta: linked,
      onUpdate: flags.json ? undefined : (sofar) => printerOf(sofar).update(sofar),
    })
    .catch((error: unknown) => {
      if (error instanceof RunError) return error.run;
      throw error;
    })
    .finally(lab.close);
  if (!flags.json) printerOf(run).finish(run);
  const link = linked && !run.error ? await linkTo(run, flags.site) : undefined;
  if (flags.json) console.log(JSON.stringify({ ...run, link }));
  else if (link) console.log(`\n${link}`);
  if (run.error) throw new RunError(run);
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
  addPluginOption(command);
  command.action(ask);
}
