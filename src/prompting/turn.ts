/** Turns: where a phase starts in a conversation, and the writing of it. */
import { mapValues } from 'es-toolkit/object';
import { type Chat, type Message, streamDecoder } from '../core/chat.ts';
import { type Context, type Decode, type Engine, steeredUntil, type Token } from '../core/engine.ts';
import type { Phase, RunToken } from '../core/run.ts';
import type { Settings } from '../core/settings.ts';
import { splitThinking, thinkingIn } from '../core/thinking.ts';

/** A phase with the context that it follows. Until it is written, the phase holds only its forced start. */
export interface Turn {
  /** Ends with the forced text, if there is any. */
  context: Context;
  phase: Phase;
  /** The conversation before it. A thinking model's template may rewrite earlier turns, so it is rendered again. */
  messages?: Message[];
  /** The context's steering ends with the thinking. */
  steersThinkingOnly?: boolean;
  /** The tokens of an earlier phase that this one carries on. They count towards its limit. */
  kept?: readonly number[];
}

export function turnOf(chat: Chat, kind: Phase['kind'], ids: readonly number[], forced = ''): Turn {
  return {
    context: { ids: forced ? [...ids, ...chat.encode(forced, { before: ids })] : ids },
    phase: { kind, text: forced, ...(forced && { forced }), tokens: [], end: 'stop' },
  };
}

export function generatedIds({ phase }: Turn): number[] {
  return phase.tokens.map(({ id }) => id);
}

/** The conversation up to the turn's last token, without the token that ends it. */
export function idsThrough(turn: Turn): number[] {
  return [...turn.context.ids, ...generatedIds(turn)];
}

/** A phase with these tokens in place of its own. `thinking`, `belief` and `readings` count as far as the tokens reach. */
export function withTokens(
  { kind, forced }: Phase,
  { tokens, thinking, end, belief, readings }: Omit<Phase, 'kind' | 'text'>,
): Phase {
  const text = (forced ?? '') + tokens.map((token) => token.text).join('');
  const reached = <Point extends { at: number }>(points: Point[]): Point[] =>
    points.filter(({ at }) => at <= tokens.length);
  return {
    ...{ kind, text, ...(forced && { forced }), tokens, end },
    ...thinkingIn(tokens, thinking),
    ...(belief && { belief: reached(belief) }),
    ...(readings && { readings: mapValues(readings, reached) }),
  };
}

/** A phase as it stood after its first `count` tokens. */
export function cutAfter(phase: Phase, count: number): Phase {
  return withTokens(phase, { ...phase, tokens: phase.tokens.slice(0, count), end: 'halted' });
}

/** Any system message, the messages `before`, and a user's message. */
export function conversation(
  { system }: Pick<Settings, 'system'>,
  content: string,
  before: Message[] = [],
): Message[] {
  const head: Message[] = system === null ? [] : [{ role: 'system', content: system }];
  return [...head, ...before, { role: 'user', content }];
}

/** Worked examples, as earlier turns. */
export function shotMessages(shots: Settings['shots']): Message[] {
  return shots.flatMap(({ question, answer }): Message[] => [
    { role: 'user', content: question },
    { role: 'assistant', content: answer },
  ]);
}

/** The reply to some messages. With thinking on, a forced `start` is the start of the thinking. */
export function replyTo(chat: Chat, kind: Phase['kind'], messages: Message[], start = ''): Turn {
  const { thinking } = chat;
  const ids = chat.prompt(messages);
  if (thinking?.mode !== 'on' || !(thinking.opened || start))
    return { ...turnOf(chat, kind, ids, start), messages };
  const { context, phase } = thinking.opened
    ? turnOf(chat, kind, ids, start)
    : turnOf(chat, kind, [...ids, thinking.open], `\n${start}`);
  // The phase's text holds the opening tag wherever it came from, so that the text alone shows what is thinking.
  const forced = (thinking.opened || chat.decode([thinking.open])) + phase.text;
  return {
    context,
    messages,
    phase: { ...phase, text: forced, forced, thinking: { tokens: 0, closed: false } },
  };
}

/** The reply that follows a turn, after a user's message or without one. */
export function replyAfter(chat: Chat, kind: Phase['kind'], turn: Turn, user?: string, start = ''): Turn {
  if (!chat.thinking || !turn.messages)
    return turnOf(chat, kind, [...idsThrough(turn), ...chat.nextTurn(user)], start);
  const { thought, answer } = splitThinking(turn.phase);
  const thinking = thought === undefined ? undefined : { text: thought, closed: turn.phase.thinking!.closed };
  const asked: Message[] = user === undefined ? [] : [{ role: 'user', content: user }];
  return replyTo(
    chat,
    kind,
    [...turn.messages, { role: 'assistant', content: answer, thinking }, ...asked],
    start,
  );
}

/** Whether some ids end in `copies` of one stretch, which together have at least so many `tokens`. */
export function endsInLoop(
  ids: readonly number[],
  { copies, tokens }: { copies: number; tokens: number },
): boolean {
  for (let period = 1; period * copies <= ids.length; period++) {
    let at = ids.length - 1;
    while (at >= period && ids[at] === ids[at - period]) at--;
    if (ids.length - 1 - at + period >= Math.max(period * copies, tokens)) return true;
  }
  return false;
}

/** Thinking repeats itself now and then, and recovers. A loop is stopped only when it has gone on this long. */
const HOPELESS_LOOP = { copies: 4, tokens: 160 };

function describe(chat: Chat, { id, surprisal, entropy, top }: Token, text: string): RunToken {
  const [first = 0, second = 0] = top.map(({ logp }) => Math.exp(logp));
  return {
    id,
    text,
    surprisal,
    ...((Number.isNaN(entropy) ? {} : { entropy }) as Pick<RunToken, 'entropy'>),
    margin: 1 - first + second,
    top: top.map((choice) => ({ ...choice, text: chat.decode([choice.id]) })),
  };
}

export interface WriteOptions extends Decode {
  /** Gives a token's further signals. */
  readSignals?: (token: RunToken, before: readonly RunToken[]) => RunToken['signals'];
  /** Sees the phase after each token, and halts it by returning true. A promise holds up the next token. */
  onToken?: (phase: Phase) => boolean | void | Promise<boolean | void>;
  /** The reply as it was written before. Its tokens stand in for the model's. */
  written?: Phase;
}

function withToken({ thinking: tags }: Chat, phase: Phase, token: RunToken): Phase {
  const tokens = [...phase.tokens, token];
  const isThinking = token.id === tags?.open || token.id === tags?.close || phase.thinking?.closed === false;
  return {
    ...phase,
    ...(isThinking && { thinking: { tokens: tokens.length, closed: token.id === tags?.close } }),
    text: phase.text + token.text,
    tokens,
  };
}

/** Gives the text of each further token of a phase. */
function decoderAfter(chat: Chat, { kept, phase: { forced, tokens } }: Turn): (id: number) => string {
  const textOf = streamDecoder(chat);
  [...(kept ?? (forced ? chat.encode(forced) : [])), ...tokens.map(({ id }) => id)].forEach(textOf);
  return textOf;
}

/** A turn with these tokens put after its own, as if the model had written them. */
export function withForced(chat: Chat, turn: Turn, ids: readonly number[]): Turn {
  let { phase } = turn;
  const textOf = decoderAfter(chat, turn);
  for (const id of ids)
    phase = withToken(chat, phase, {
      id,
      text: textOf(id),
      surprisal: 0,
      entropy: 0,
      margin: 0,
      forced: true,
    });
  return { ...turn, phase };
}

/** The tokens that end a turn's thinking, after opening it where the model would have done that itself. */
export function closingIds(chat: Chat, { text, thinking }: Phase): number[] {
  const { open, close } = chat.thinking!;
  // Models learn the closing tag at the start of a line.
  return [...(thinking ? [] : [open]), ...(text.endsWith('\n') ? [] : chat.encode('\n')), close];
}

/** Writes on after the tokens that the turn has. `maxTokens` counts the new ones. */
export async function writeTurn(
  engine: Engine,
  turn: Turn,
  { readSignals, onToken, written, ...decode }: WriteOptions,
): Promise<Turn> {
  const { chat } = engine;
  let { context, phase } = turn;
  const textOf = decoderAfter(chat, turn);
  const limit = phase.tokens.length + decode.maxTokens - (turn.kept?.length ?? 0);
  const ended = (end: Phase['end']): Turn => ({
    ...turn,
    context,
    phase: { ...phase, ...thinkingIn(phase.tokens, phase.thinking), end },
  });

  const leavesThinking = (): unknown =>
    turn.steersThinkingOnly && (phase.thinking ? phase.thinking.closed : phase.text.trim() !== '');

  const rest = (): AsyncIterable<Token> =>
    engine.generate(
      { ...context, ids: idsThrough({ context, phase }) },
      {
        ...decode,
        maxTokens: limit - phase.tokens.length,
        drawn: phase.tokens.length - turn.phase.tokens.length,
      },
    );

  async function* tokens(): AsyncIterable<Token> {
    if (!leavesThinking()) {
      for await (const token of rest()) {
        yield token;
        if (leavesThinking()) break;
      }
    }
    if (!leavesThinking()) return;
    // The closing tag is the first position that predicts the answer.
    const steered = phase.thinking?.tokens ?? phase.tokens.findIndex(({ text }) => text.trim()) + 1;
    context = { ...context, steer: steeredUntil(context, context.ids.length + steered - 1) };
    yield* rest();
  }

  function add(token: RunToken): ReturnType<NonNullable<typeof onToken>> {
    phase = withToken(chat, phase, token);
    return onToken?.(phase);
  }

  if (written) {
    for (const token of written.tokens.slice(phase.tokens.length))
      if (await add(token)) return ended('halted');
    return ended(written.end);
  }
  for await (const sampled of tokens()) {
    if (chat.stopIds.includes(sampled.id)) return ended('stop');
    const token = describe(chat, sampled, textOf(sampled.id));
    if (readSignals) token.signals = readSignals(token, phase.tokens);
    if (await add(token)) return ended('halted');
    // A model that can think has a limit of thousands of tokens, which a loop would spend.
    if (chat.thinking && endsInLoop(generatedIds({ context, phase }), HOPELESS_LOOP)) return ended('loop');
  }
  return ended('length');
}
