/** What a method is, and what it can do. Built-in methods and those of plug-ins are written against this alone. */
import type { Engine } from '../core/engine.ts';
import type { Question } from '../core/question.ts';
import type { Grade } from '../core/run.ts';
import type { MethodSetting, Settings, SettingsRead } from '../core/settings.ts';
import type { PromptName } from '../prompting/prompts.ts';
import type { Turn } from '../prompting/turn.ts';

export interface TurnOptions {
  /** The forced start of the reply: "Wait,". */
  start?: string;
  /** In place of the settings'. Each turn of a run samples with a seed of its own. */
  temperature?: number;
}

/** A session, as a method sees it. Each turn that it writes is a phase of the run, and is charged to it. */
export interface MethodSession {
  question: Question;
  /** Those that every method reads, and those in this method's `reads`. */
  settings: SettingsRead;
  /** For measurements, such as `score`. Pass `signal` to its calls. */
  engine: Engine;
  signal: AbortSignal;
  /** One of the settings' prompts, filled in for this question. */
  prompt(name: PromptName, answer?: Turn | string): string;
  /** Starts a conversation, after any worked `examples`. The default message gives the vanilla answer. */
  ask(message?: string, options?: TurnOptions & { examples?: Settings['shots'] }): Promise<Turn>;
  /** Goes on after a turn, with a user's message or without one. */
  followUp(turn: Turn, message?: string, options?: TurnOptions): Promise<Turn>;
  /** The answer that a turn states, as the rules read it: a choice's index, a text, or null. */
  answerIn(turn: Turn): Grade['answer'];
  /** Writes a complete draft. Needs the trait `drafts`. */
  draft(): Promise<Turn>;
  /** Drafts, and calls `rethink` if the signal crosses τ. Needs the trait `gated`. */
  gate(rethink: (draft: Turn) => Promise<Turn>): Promise<Answers>;
  /** Writes a critique, then the refined answer, which it returns. */
  critique(draft: Turn): Promise<Turn>;
  /** Answers afresh with α·Δ added or, with the positions `after-halt`, carries on the `draft`. Needs the trait `steers`. */
  steer(draft?: Turn): Promise<Turn>;
}

/** Where a reply's thinking is cut short, or made to go on. */
export type ThinkingRule = Partial<Pick<Settings, 'thinkMax' | 'waits' | 'confidence'>>;

/** With the verbs that plug-ins are not promised. */
export interface BuiltInSession extends MethodSession {
  /** Writes the samples as one batch, and returns the winner. */
  vote(): Promise<Turn>;
  /** The vanilla answer, with its thinking under a rule. */
  think(rule: ThinkingRule): Promise<Turn>;
}

export interface Answers {
  /** The turn to grade. */
  last: Turn;
  /** The answer before any reflection. Default: the vanilla answer, which is then written and not charged. */
  initial?: Turn;
}

export interface Traits {
  /** Its first phase is a draft, on which any threshold can be replayed. */
  drafts: boolean;
  /** It thinks again only if the signal crosses τ. Implies `drafts`. */
  gated: boolean;
  steers: boolean;
}

export interface MethodDef {
  label?: string;
  description?: string;
  traits?: Partial<Traits>;
  /** Settings that it reads besides those of its traits. Reuse, captions and exports follow from this. */
  reads?: readonly MethodSetting[];
  /** Of a gated method, the one that has its second thought every time: the control of firing at random, and of a sweep. */
  ungated?: string;
  run(session: MethodSession): Promise<Answers>;
}

/** The parts that single built-in methods play in reports and in the page. */
export interface Roles {
  /** It is the first answer, which the others are compared with. */
  baseline: boolean;
  /** Its only phase stands in place of the first answer. */
  replacesFirst: boolean;
  /** It is prompted to reason, so a forced read-out comes after its text. */
  reasons: boolean;
  /** Its second turn starts with "Wait,", and leaves the first answer standing if it states none. */
  waits: boolean;
  /** Its second thought is a critique and a refined answer. */
  critiques: boolean;
  /** Its second thought is a review in a new conversation. */
  reviews: boolean;
  /** Its answer wins a vote of samples. */
  votes: boolean;
  /** It decides where the thinking ends. */
  endsThinking: boolean;
}

export interface BuiltInMethod extends Omit<MethodDef, 'run'> {
  traits?: Partial<Traits & Roles>;
  /** Of a gated method, its second thought's name in the page and in reports. */
  secondThought?: string;
  run(session: BuiltInSession): Promise<Answers>;
}
