import type { Question } from '../../src/core/question.ts';
import type { Settings } from '../../src/core/settings.ts';
import { evaluate, type Evaluation } from '../../src/eval/evaluate.ts';
import type { EvaluateOptions } from '../../src/eval/fill-log.ts';
import type { Design } from '../../src/eval/plans.ts';
import { resolveSettings } from '../../src/methods/settings.ts';
import { memoryStore } from '../../src/io/memory-store.ts';
import { type Script, scriptedEngine } from './scripted-engine.ts';
import { scriptedTrigger } from './scripted-trigger.ts';

export const numberedQuestions = (count: number): Question[] =>
  Array.from({ length: count }, (_, at) => ({
    id: `q${at}`,
    kind: 'number',
    question: `Sum #${at}#?`,
    choices: [],
    answer: '7',
  }));

const said = (right: boolean) => `The answer is ${right ? 7 : 8}.`;

/**
 * Of every 12 questions, drafts are wrong on 0–3. Their surprisal jumps to (12 − i) / 4 at token 4, and to
 * 4 at token 9 for question 1. A second thought fixes 0–2, and breaks 10 and 11. Steering fixes the first
 * ⌊α⌋ questions. Answers have 16 tokens, critiques 4.
 */
export const reply: NonNullable<Script['reply']> = (prompt, { steer }) => {
  const at = Number(/#(\d+)#/.exec(prompt)![1]) % 12;
  const turn = prompt.split('<assistant>').length - 1;
  if (steer) return said(at >= 4 || at < Math.floor(Math.hypot(...steer.vector)));
  if (turn === 1) {
    const surprisals = [0, 0, 0, 0, (12 - at) / 4, 0, 0, 0, 0, at === 1 ? 4 : 0, 0, 0, 0, 0, 0, 0];
    return { text: said(at >= 4), surprisals };
  }
  return turn === 2 && !prompt.endsWith('Wait,') ? 'Hmm.' : said(at !== 3 && at < 10);
};

export function scriptedLab(script: Script = {}, partial: Partial<Settings> = {}) {
  const engine = scriptedEngine({ reply, ...script });
  const unit = Float32Array.of(1, 0, 0, 0, 0, 0, 0, 0);
  const lab = { engine, trigger: scriptedTrigger(() => unit, unit) };
  return { ...lab, settings: resolveSettings({ window: 1, tau: 2.1, ...partial }, engine.info, lab) };
}

/** Evaluates 12 questions into the file "log". */
export async function scriptedStudy(
  design: Design,
  { lab = scriptedLab(), store = memoryStore(), path = 'log', options = {} as EvaluateOptions } = {},
  more: Partial<Evaluation> = {},
) {
  const dataset = { name: 'sums', questions: numberedQuestions(12) };
  return { store, ...(await evaluate(lab, store, path, { ...design, dataset, ...more }, options)) };
}
