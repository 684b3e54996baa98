/** Runs `always` on the built-in questions, and says how long the drafts are and how much the critiques copy. */
import { Command } from 'commander';
import { median } from 'd3-array';
import { addModelOptions } from '../src/cli/model-flags.ts';
import { printing } from '../src/cli/terminal.ts';
import { type HostOptions, nodeHost } from '../src/lab/node-host.ts';
import { type GivenSettings, prepareLab } from '../src/lab/node-settings.ts';
import { parseCount } from '../src/cli/flags.ts';
import { addSettingsOptions, DRAFT_SETTINGS } from '../src/cli/settings-flags.ts';
import type { Run } from '../src/core/run.ts';
import { runMethod } from '../src/methods/run.ts';
import { BUILT_IN_QUESTIONS } from '../src/tasks/built-in.ts';

const RUN_LENGTH = 4;

function wordRuns(text: string): string[] {
  const words = text.toLowerCase().match(/\w+/g) ?? [];
  return words.slice(RUN_LENGTH - 1).map((_, at) => words.slice(at, at + RUN_LENGTH).join(' '));
}

/** Whether over half of a phase's four-word runs, forced text aside, are in the phase before it. */
function repeats({ phases }: Run, index: number): boolean {
  const before = new Set(wordRuns(phases[index - 1]!.text));
  const { text, forced } = phases[index]!;
  const runs = wordRuns(text.slice(forced?.length));
  return runs.filter((run) => before.has(run)).length > runs.length / 2;
}

const command = addSettingsOptions(addModelOptions(new Command()), { only: DRAFT_SETTINGS });
const flags = command
  .option('--first <n>', 'questions to use', parseCount)
  .parse()
  .opts<HostOptions & GivenSettings & { first?: number }>();
const host = nodeHost(flags);
const lab = await prepareLab(host, { ...flags, method: 'always' }, [], printing());
const questions = BUILT_IN_QUESTIONS.slice(0, flags.first);
const runs = await Promise.all(questions.map((question) => runMethod(lab, question, lab.settings)));
await host.dispose();

const count = (holds: (run: Run) => unknown): number => runs.filter(holds).length;
const lengths = runs.map(({ phases }) => phases[0]!.tokens.length);
for (const { phases } of runs) console.error(JSON.stringify(phases.map(({ text }) => text)));
console.log({
  questions: runs.length,
  shortestDraft: Math.min(...lengths),
  medianDraft: median(lengths),
  critiqueRepeatsDraft: count((run) => repeats(run, 1)),
  answerRepeatsCritique: count((run) => repeats(run, 2)),
  rightDrafts: count((run) => run.initialGrade?.correct),
  wrongToRight: count((run) => !run.initialGrade?.correct && run.grade?.correct),
  rightToWrong: count((run) => run.initialGrade?.correct && !run.grade?.correct),
});
