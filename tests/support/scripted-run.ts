import { runMethod } from '../../src/methods/run.ts';
import { resolveSettings } from '../../src/methods/settings.ts';
import { scriptedEngine } from './scripted-engine.ts';

/** Short enough to spell out whole conversations. */
export const TERSE_PROMPTS = {
  open: '{question}',
  choice: '{question}',
  number: '{question}',
  cot: 'steps {task}',
  reflect: 'review {task} "{answer}"',
  critique: 'check',
  critiqueStart: 'Hm',
  revise: 'again',
  textReadOut: ' So:',
  letterReadOut: ' (',
};

export const FREE = { id: 'q', kind: 'free', question: 'Q', choices: [], answer: null };

/** Runs one method on a scripted engine. `asked` lists the contexts that it generated from. */
export async function scriptedRun(settings, { question = FREE, lab = {}, options = {}, ...script } = {}) {
  const engine = lab.engine ?? scriptedEngine(script);
  const resolved = resolveSettings({ prompts: TERSE_PROMPTS, ...settings }, engine.info, lab);
  const run = await runMethod({ ...lab, engine }, question, resolved, options);
  const calls = (kind) => (engine.calls ?? []).filter((call) => call.kind === kind);
  return { run, engine, calls, asked: calls('generate').map(({ prompt }) => prompt) };
}
