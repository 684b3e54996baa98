/** Runs `always` on the built-in questions, and says how long the drafts are and how much the critiques copy. */
import { Command } from 'commander';
import { median } from 'd3-array';
import { addModelOptions } from '../src/cli/engine.ts';
import { type LabFlags, openLab } from '../src/cli/lab.ts';
import { addSettingsOptions, DRAFT_SETTINGS } from '../src/cli/settings-flags.ts';
import type { Run } from '../src/core/run.ts';
import { runMethod } from '../src/experiments/methods.ts';
import { BUILT_IN_QUESTIONS } from '../src/tasks/built-in.ts';

const RUN_LENGTH = 4;

function wordRuns(text: string): string[] {
  const words = text.toLowerCase().match(/\w+/g) ?? [];
  return words.slice(RUN_LENGTH - 1).map((_, at) => words.slice(at, at + RUN_LENGTH).join(' '));
}

/** Whether over half of the critique's four-word runs, forced text aside, are in the draft. */
function repeatsDraft({ phases: [draft, critique] }: Run): boolean {
  const drafted = new Set(wordRuns(draft!.text));
  const runs = wordRuns(critique!.text.slice(critique!.forced?.length));
  return runs.filter((run) => drafted.has(run)).length > runs.length / 2;
}

const command = addSettingsOptions(addModelOptions(new Command()), { only: DRAFT_SETTINGS });
const lab = await openLab({ ...command.parse().opts<LabFlags>(), method: 'always' });
const runs = await Promise.all(BUILT_IN_QUESTIONS.map((question) => runMethod(lab, question, lab.settings)));
await lab.dispose();

const count = (holds: (run: Run) => unknown): number => runs.filter(holds).length;
const lengths = runs.map(({ phases }) => phases[0]!.tokens.length);
for (const { phases } of runs) console.error(JSON.stringify(phases.map(({ text }) => text)));
console.log({
  questions: runs.length,
  shortestDraft: Math.min(...lengths),
  medianDraft: median(lengths),
  repeatsDraft: count(repeatsDraft),
  rightDrafts: count((run) => run.initialGrade?.correct),
  wrongToRight: count((run) => !run.initialGrade?.correct && run.grade?.correct),
  rightToWrong: count((run) => run.initialGrade?.correct && !run.grade?.correct),
});
