/** Runs a model on the starter adapter's unseen questions, and counts how often it keeps the trained form. Takes `--model`, `--adapter` and the like. */
import { Command } from 'commander';
import { openDataset } from '../src/lab/node-questions.ts';
import { addModelOptions } from '../src/cli/model-flags.ts';
import { type ModelOptions, openEngine } from '../src/lab/node-models.ts';
import { printing } from '../src/cli/terminal.ts';
import { runMethod } from '../src/methods/run.ts';
import { resolveSettings } from '../src/methods/settings.ts';
import { keepsForm } from './trained-form.ts';

const QUESTIONS = 'trainer/starter/unseen.jsonl';
const NEEDED = 20;
const MAX_TOKENS = 96;
/** Every draft fires, at the end of its first window. */
const HALTED = { method: 'utd', tau: -1, window: 5, halt: 'now' } as const;

const { questions } = await openDataset(QUESTIONS, {});
const engine = await openEngine(addModelOptions(new Command()).parse().opts<ModelOptions>(), printing());
for (const [drafts, method] of [
  ['whole', { method: 'always' }],
  ['halted', HALTED],
] as const) {
  const settings = resolveSettings({ ...method, protocol: 'trained', maxTokens: MAX_TOKENS }, engine.info);
  const runs = await Promise.all(questions.map((question) => runMethod({ engine }, question, settings)));
  for (const { question, phases } of runs) {
    const texts = Object.fromEntries(phases.map(({ kind, text }) => [kind, text]));
    console.log(
      JSON.stringify({ drafts, question: question.question, ...texts, keepsForm: keepsForm(phases) }),
    );
  }
  const kept = runs.filter(({ phases }) => keepsForm(phases)).length;
  console.error(`With ${drafts} drafts, ${kept} of ${runs.length} keep the form.`);
  if (kept < NEEDED) process.exitCode = 1;
}
await engine.dispose();
