import type { Call } from '../core/engine.ts';
import type { Question } from '../core/question.ts';
import { seededRandom } from '../core/random.ts';
import type { Phase } from '../core/run.ts';
import type { Settings } from '../core/settings.ts';
import type { Scene } from './baselines.ts';
import { type Reply, type Turn, writeReply } from './reply.ts';
import type { Lab } from '../methods/lab.ts';

/** One question under one set of settings. */
export interface Trial extends Scene {
  lab: Lab;
  settings: Settings;
  call: Call;
}

export function trialOf(
  lab: Lab,
  question: Question,
  settings: Settings,
  { signal, priority }: Call = {},
): Trial {
  return { lab, chat: lab.engine.chat, question, settings, call: { signal, priority } };
}

export function generate(
  { lab, question, settings: { maxTokens, temperature, seed }, call }: Trial,
  turn: Turn,
  onToken?: (phase: Phase) => boolean | void,
): Promise<Reply> {
  // Questions and phases sample independently, while all methods share a question's first answer.
  const sampling = temperature > 0 && {
    temperature,
    seed: Math.floor(seededRandom(seed, question.question, turn.kind)() * 2 ** 31),
  };
  return writeReply(lab.engine, turn, { ...call, maxTokens, ...sampling }, onToken);
}
