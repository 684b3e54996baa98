export interface Message {
  role: 'system' | 'user' | 'assistant';
  content: string;
}

/** A model's tokenizer and chat template. A conversation is an append-only list of ids. */
export interface Chat {
  /** The token that closes an assistant turn. */
  endOfTurn: number;
  /** Every token that ends generation, `endOfTurn` among them. */
  stopIds: readonly number[];
  /**
   * Encodes content that continues a conversation: text that looks like a special token stays text. With
   * SentencePiece, the ids `before` decide whether it starts with a space, as at the start of Llama 2's replies.
   */
  encode(text: string, place?: { before?: readonly number[] }): number[];
  decode(ids: readonly number[]): string;
  /** The messages, followed by the opening of an assistant turn. */
  prompt(messages: readonly Message[]): number[];
  /**
   * What to append to an assistant's text to get a new assistant turn: `endOfTurn`, a user turn
   * if `user` is given, and the opening of the assistant's.
   */
  nextTurn(user?: string): number[];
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
