export interface Message {
  role: 'system' | 'user' | 'assistant';
  content: string;
  /** What an assistant thought before `content`, without the tags. The template decides whether it is kept. */
  thinking?: { text: string; closed: boolean };
}

export const THINKING_MODES = ['on', 'off'] as const;
export type ThinkingMode = (typeof THINKING_MODES)[number];

/** How a model that can think does so. */
export interface ChatThinking {
  mode: ThinkingMode;
  /** The tokens around a think block. No text encodes to them. */
  open: number;
  close: number;
  /** What the prompt has of the reply's think block, where the template opens it: "<think>\n". */
  opened: string;
  /** The same chat in either mode. */
  switched(mode: ThinkingMode): Chat;
}

/** A model's tokenizer and chat template. A conversation is an append-only list of ids, unless the model thinks. */
export interface Chat {
  thinking?: ChatThinking;
  /** The token that closes an assistant turn. */
  endOfTurn: number;
  /** Every token that ends generation, `endOfTurn` among them. */
  stopIds: readonly number[];
  /**
   * Encodes content that continues a conversation: text that looks like a special token stays text. With
   * SentencePiece, the ids `before` decide whether it starts with a space, as at the start of Llama 2's replies.
   */
  encode(text: string, place?: { before?: readonly number[] }): number[];
  /** Encodes a text that is a whole context, and may spell out a template's special tokens. */
  encodeRaw?(text: string): number[];
  decode(ids: readonly number[]): string;
  /** The messages, followed by the opening of an assistant turn. */
  prompt(messages: readonly Message[]): number[];
  /**
   * What to append to an assistant's text to get a new assistant turn: `endOfTurn`, a user turn
   * if `user` is given, and the opening of the assistant's.
   */
  nextTurn(user?: string): number[];
}

/** An absent `mode` is the template's own. */
export function chatIn(chat: Chat, mode: ThinkingMode | undefined): Chat {
  return (mode && chat.thinking?.switched(mode)) ?? chat;
}

/**
 * Returns a function that gives the text which each new token adds. A token that ends in the middle
 * of a character adds nothing, and the one that completes the character adds all of it.
 */
export function streamDecoder(chat: Pick<Chat, 'decode'>): (id: number) => string {
  const LONGEST_CHARACTER = 4;
  // Some tokenizers drop a leading space, so each piece is decoded behind the one before it.
  let before: number[] = [];
  let pending: number[] = [];
  return (id) => {
    pending.push(id);
    const text = chat.decode([...before, ...pending]);
    if (text.endsWith('\uFFFD') && pending.length < 2 * LONGEST_CHARACTER) return '';
    const piece = text.slice(chat.decode(before).length);
    before = pending;
    pending = [];
    return piece;
  };
}
