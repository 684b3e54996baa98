/** Turns: where a phase starts in a conversation, and the writing of it. */
import { type Chat, type Message, streamDecoder } from '../core/chat.ts';
import type { Context, Decode, Engine, Token } from '../core/engine.ts';
import type { Phase, RunToken } from '../core/run.ts';
import type { Settings } from '../core/settings.ts';

/** A phase with the context that it follows. Until it is written, the phase holds only its forced start. */
export interface Turn {
  /** Ends with the forced text, if there is any. */
  context: Context;
  phase: Phase;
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

/** Any system message, the messages `before`, a user's message, and the opening of the reply. */
export function opening(
  chat: Chat,
  { system }: Pick<Settings, 'system'>,
  content: string,
  before: Message[] = [],
): number[] {
  const head: Message[] = system === null ? [] : [{ role: 'system', content: system }];
  return chat.prompt([...head, ...before, { role: 'user', content }]);
}

function describe(chat: Chat, { id, surprisal, entropy, top }: Token, text: string): RunToken {
  const [first = 0, second = 0] = top.map(({ logp }) => Math.exp(logp));
  return {
    id,
    text,
    surprisal,
    entropy,
    margin: 1 - first + second,
    top: top.map((choice) => ({ ...choice, text: chat.decode([choice.id]) })),
  };
}

export interface WriteOptions extends Decode {
  /** Gives a token's further signals. */
  readSignals?: (token: RunToken, before: readonly RunToken[]) => RunToken['signals'];
  /** Sees the phase after each token, and halts it by returning true. */
  onToken?: (phase: Phase) => boolean | void;
}

export async function writeTurn(
  engine: Engine,
  turn: Turn,
  { readSignals, onToken, ...decode }: WriteOptions,
): Promise<Turn> {
  const { chat } = engine;
  const { context } = turn;
  let { phase } = turn;
  const textOf = streamDecoder(chat);
  if (phase.forced) chat.encode(phase.forced).forEach(textOf);
  for await (const sampled of engine.generate(context, decode)) {
    if (chat.stopIds.includes(sampled.id)) return { context, phase };
    const token = describe(chat, sampled, textOf(sampled.id));
    if (readSignals) token.signals = readSignals(token, phase.tokens);
    phase = { ...phase, text: phase.text + token.text, tokens: [...phase.tokens, token] };
    if (onToken?.(phase)) return { context, phase: { ...phase, end: 'halted' } };
  }
  return { context, phase: { ...phase, end: 'length' } };
}
