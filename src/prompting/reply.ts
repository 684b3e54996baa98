import { type Chat, streamDecoder } from '../core/chat.ts';
import type { Context, Decode, Engine, Token } from '../core/engine.ts';
import type { Phase, RunToken } from '../core/run.ts';

/** Where a phase starts. */
export interface Turn {
  kind: Phase['kind'];
  /** Ends with the forced text, if there is any. */
  context: Context;
  forced?: string;
}

/** A phase with the context that it was written in. */
export interface Reply {
  context: Context;
  phase: Phase;
}

export function turnOf(chat: Chat, kind: Phase['kind'], ids: readonly number[], forced = ''): Turn {
  return forced
    ? { kind, context: { ids: [...ids, ...chat.encode(forced, { before: ids })] }, forced }
    : { kind, context: { ids } };
}

/** A turn's phase before its first token. */
export function emptyPhase({ kind, forced }: Turn): Phase {
  return { kind, text: forced ?? '', ...(forced && { forced }), tokens: [], end: 'stop' };
}

export function generatedIds({ phase }: Reply): number[] {
  return phase.tokens.map(({ id }) => id);
}

/** The conversation up to the reply's last token, without the end of its turn. */
export function idsThrough(reply: Reply): number[] {
  return [...reply.context.ids, ...generatedIds(reply)];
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

/** Generates a phase. `onToken` sees it after each token, and halts it by returning true. */
export async function writeReply(
  engine: Engine,
  turn: Turn,
  decode: Decode,
  onToken?: (phase: Phase) => boolean | void,
): Promise<Reply> {
  const { chat } = engine;
  const { context, forced } = turn;
  const textOf = streamDecoder(chat);
  if (forced) chat.encode(forced).forEach(textOf);
  let phase = emptyPhase(turn);
  for await (const token of engine.generate(context, decode)) {
    if (chat.stopIds.includes(token.id)) return { context, phase };
    const text = textOf(token.id);
    phase = { ...phase, text: phase.text + text, tokens: [...phase.tokens, describe(chat, token, text)] };
    if (onToken?.(phase)) return { context, phase: { ...phase, end: 'halted' } };
  }
  return { context, phase: { ...phase, end: 'length' } };
}
