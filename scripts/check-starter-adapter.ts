/** Runs a model on the starter adapter's unseen questions, and counts how often it keeps the trained form. Takes `--model`, `--adapter` and the like. */
import { Command } from 'commander';
import { openDataset } from '../src/lab/node-questions.ts';
import { addModelOptions } from '../src/cli/model-flags.ts';
import { type ModelOptions, openEngine } from '../src/lab/node-models.ts';
import { printing } from '../src/cli/terminal.ts';
import type { Phase } from '../src/core/run.ts';
import { runMethod } from '../src/methods/run.ts';
import { resolveSettings } from '../src/methods/settings.ts';

const QUESTIONS = 'trainer/starter/unseen.jsonl';
const NEEDED = 20;
const MAX_TOKENS = 96;
/** A critique may quote its draft. One with this share of its word pairs in the draft is a copy. */
const COPY_SHARE = 0.8;
/** Every draft fires, at the end of its first window. */
const HALTED = { method: 'utd', tau: -1, window: 5, halt: 'now' } as const;

function wordPairs(text: string): string[] {
  const words = text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  return words.slice(1).map((word, at) => `${words[at]} ${word}`);
}

function keepsForm(phases: Phase[]): boolean {
  if (phases.length < 3 || phases.some(({ end, text }) => end === 'length' || text.trim() === ''))
    return false;
  const [draft, critique] = phases.map(({ text }) => wordPairs(text)) as [string[], string[]];
  return critique.filter((pair) => draft.includes(pair)).length < COPY_SHARE * critique.length;
}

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
