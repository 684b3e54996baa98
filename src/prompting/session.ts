import { isEqual } from 'es-toolkit/predicate';
import { type Chat, chatIn } from '../core/chat.ts';
import type { Call, Engine } from '../core/engine.ts';
import type { Question } from '../core/question.ts';
import { seededRandom } from '../core/random.ts';
import type { Outcome, Phase } from '../core/run.ts';
import { type Settings, withMethodDefaults } from '../core/settings.ts';
import { quotedText } from '../core/thinking.ts';
import { pose } from './pose.ts';
import { fillPrompt, type PromptName } from './prompts.ts';
import { conversation, replyTo, type Turn, type WriteOptions, writeTurn } from './turn.ts';

export interface SessionOptions extends Call, Pick<WriteOptions, 'readSignals'> {
  /** Gets the outcome so far, as a new value, after each token. A phase's `end` counts once it is over. */
  onUpdate?: (outcome: Outcome) => void;
  /** Gets each phase's turn before it is written. */
  onBegin?: (turn: Turn) => void;
  /** Spares the model from writing these again. */
  written?: readonly Written[];
}

/** A finished, unsteered reply to a session's opening. Draw 0 is the first answer, and the others are samples. */
export interface Written {
  draw: number;
  phase: Phase;
}

/** Whether a reply starts with these tokens, and is the model's own from there on. */
function carriesOn({ tokens }: Phase, start: Phase): boolean {
  return (
    tokens.length >= start.tokens.length &&
    tokens.every(({ id, forced }, at) =>
      at < start.tokens.length ? id === start.tokens[at]!.id && forced === start.tokens[at]!.forced : !forced,
    )
  );
}

/** The place of one phase in a session's outcome. */
interface Slot {
  show(phase: Phase, change?: Partial<Outcome>): void;
  finish(phase: Phase, change?: Partial<Outcome>): void;
}

/** One question under one set of settings, and the outcome that is being written for it. `L` is what it needs of a lab. */
export class Session<L extends { engine: Engine } = { engine: Engine }> {
  readonly chat: Chat;
  outcome: Outcome = { promptIds: [], phases: [], firedAt: null };
  private readonly slots: { phase: Phase; finished: boolean }[] = [];
  private readonly samples: Promise<Turn>[] = [];

  constructor(
    readonly lab: L,
    readonly question: Question,
    readonly settings: Settings,
    private readonly options: SessionOptions = {},
  ) {
    this.chat = chatIn(lab.engine.chat, settings.thinking);
  }

  /** Each call gets a signal of its own, since Node warns of more than ten listeners on one. */
  get call(): Call {
    const { signal, priority } = this.options;
    return { signal: signal && AbortSignal.any([signal]), priority };
  }

  /** One of the settings' prompts, filled in for this question. Of a turn, `{answer}` leaves out the thinking. */
  prompt(name: PromptName, quoted?: Turn | string): string {
    const answer = typeof quoted === 'object' ? quotedText(quoted.phase) : quoted;
    return fillPrompt(this.settings, name, { ...pose(this.question, this.settings), answer });
  }

  /** The start of a new conversation. Its default message is the question in its prompt, which gives the first answer. */
  opening(kind: Phase['kind'] = 'thought', message = pose(this.question, this.settings).task): Turn {
    return replyTo(this.chat, kind, conversation(this.settings, message), this.startOf(kind));
  }

  /** The question, before any reply or prefill. */
  emptyReply(): Turn {
    return this.opening('answer');
  }

  /** The forced start of a phase: the prefill for the first reply, then a method's own. */
  startOf(kind: Phase['kind'], own = ''): string {
    return (kind === 'thought' ? (this.settings.prefill ?? '') : '') + own;
  }

  /** Writes a turn that is not one of the outcome's phases. Equal turns give equal samples unless their `draw` differs. */
  generate(
    turn: Turn,
    {
      onToken,
      temperature = this.settings.temperature,
      draw = 0,
      maxTokens = this.settings.maxTokens,
    }: Partial<WriteOptions> & { draw?: number } = {},
  ): Promise<Turn> {
    const { topP, seed } = this.settings;
    // Questions and phases sample independently, while all methods share a question's first answer.
    const stream = [seed, this.question.question, turn.phase.kind, ...(draw > 0 ? [draw] : [])];
    const sampling = temperature > 0 && {
      temperature,
      topP,
      seed: Math.floor(seededRandom(...stream)() * 2 ** 31),
    };
    const { readSignals } = this.options;
    const written = this.writtenAfter(turn, draw).find((phase) => carriesOn(phase, turn.phase));
    return writeTurn(this.lab.engine, turn, {
      ...this.call,
      maxTokens,
      ...sampling,
      readSignals,
      onToken,
      written,
    });
  }

  /** The earlier replies that have this turn's context. */
  writtenAfter({ context, phase }: Turn, draw = 0): Phase[] {
    const found = this.options.written?.filter((each) => each.draw === draw) ?? [];
    const opens =
      found.length > 0 &&
      phase.kind === 'thought' &&
      !context.steer &&
      isEqual(context.ids, this.opening().context.ids);
    return opens ? found.map((each) => each.phase) : [];
  }

  /** One of the question's sampled answers, which a vote and a signal share. `onToken` counts for the first to ask. */
  sample(index: number, onToken?: WriteOptions['onToken']): Promise<Turn> {
    const temperature = withMethodDefaults(this.settings).sampleTemperature;
    return (this.samples[index] ??= this.generate(this.opening(), { temperature, draw: index + 1, onToken }));
  }

  /** Writes a turn as the outcome's next phase. Several may be under way at once. */
  async write(turn: Turn, temperature?: number): Promise<Turn> {
    const draw = this.slots.filter(({ phase }) => phase.kind === turn.phase.kind).length;
    const { show, finish } = this.begin(turn);
    const written = await this.generate(turn, { onToken: show, temperature, draw });
    finish(written.phase);
    return written;
  }

  /** Gives a turn the next place among the phases. The outcome shows them up to the first that is unfinished. */
  begin(turn: Turn): Slot {
    const { context, phase } = turn;
    this.options.onBegin?.(turn);
    const slot = { phase, finished: false };
    const isFirst = this.slots.push(slot) === 1;
    const set =
      (finished: boolean): Slot['show'] =>
      (current, change) => {
        Object.assign(slot, { phase: current, finished });
        const shown = this.slots.slice(0, this.finishedPhases + 1);
        this.update({ ...change, phases: shown.map((each) => each.phase) });
      };
    set(false)(phase, isFirst ? { promptIds: [...context.ids] } : {});
    return { show: set(false), finish: set(true) };
  }

  update(change: Partial<Outcome>): void {
    this.outcome = { ...this.outcome, ...change };
    if (!this.options.signal?.aborted) this.options.onUpdate?.(this.outcome);
  }

  get begunPhases(): number {
    return this.slots.length;
  }

  /** How many phases are finished, counted from the first. */
  get finishedPhases(): number {
    const unfinished = this.slots.findIndex(({ finished }) => !finished);
    return unfinished < 0 ? this.slots.length : unfinished;
  }
}
