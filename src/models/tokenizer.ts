import { Tokenizer } from '@huggingface/tokenizers';
import { z } from 'zod';
import { messageOf, UserError } from '../core/errors.ts';

export const tokenizerSchema = z
  .object({
    added_tokens: z.array(z.object({ id: z.int(), content: z.string(), special: z.boolean() }).loose()),
  })
  .loose();
export type TokenizerJson = z.infer<typeof tokenizerSchema>;

type AddedToken = TokenizerJson['added_tokens'][number];

export function withSpecials(json: TokenizerJson, isSpecial: (token: AddedToken) => boolean): TokenizerJson {
  const added_tokens = json.added_tokens.map((token) =>
    isSpecial(token) ? { ...token, special: true } : token,
  );
  return { ...json, added_tokens };
}

/** Whether this is SentencePiece, which puts "▁" before a text as if a space stood there. */
export function addsLeadingSpace({ normalizer, pre_tokenizer }: TokenizerJson): boolean {
  return /"type":"(?:Prepend|Metaspace)"/.test(JSON.stringify([normalizer, pre_tokenizer]));
}

/** A private-use character, which no vocabulary merges with what follows it. */
const STAND_IN = '\uE001';

/** A tokenizer for which special tokens are never part of text. */
export interface TextTokenizer {
  /** Ids by the text that a template writes for them. */
  specials: ReadonlyMap<string, number>;
  /** A mark that `encode` reads as this special token. */
  mark(id: number): string;
  /** Encodes a whole text. */
  encode(text: string): number[];
  /** Encodes a piece of a text, as it would be behind the token `previous`, or behind any ordinary one. */
  encodeAfter(text: string, previous?: number): number[];
  decode(ids: readonly number[]): string;
}

/**
 * The library has no switch that turns special tokens off, so it is given them under names that
 * nobody can type.
 */
export function textTokenizer(owner: string, json: TokenizerJson): TextTokenizer {
  const secret = crypto.getRandomValues(new Uint32Array(2)).join('-');
  const mark = (id: number): string => `<${secret}:${id}>`;
  const marks = new RegExp(`<${secret}:(\\d+)>`, 'g');
  const specials = json.added_tokens.filter(({ special, content }) => special && content !== '');
  const textOf = new Map(specials.map(({ id, content }) => [id, content]));
  const renamed = json.added_tokens.map((token) =>
    token.special ? { ...token, content: mark(token.id), normalized: false } : token,
  );

  let tokenizer: Tokenizer;
  try {
    tokenizer = new Tokenizer({ ...json, added_tokens: renamed }, { clean_up_tokenization_spaces: false });
  } catch (error) {
    throw new UserError(
      'unsupported-model',
      `The tokenizer of ${owner} can't be read (${messageOf(error)}).`,
    );
  }
  const encode = (text: string): number[] => tokenizer.encode(text, { add_special_tokens: false }).ids;
  const isSentencePiece = addsLeadingSpace(json);
  // Some tokenizers start afresh, with a "▁", after each added token.
  const addedTexts = new Map(renamed.map(({ id, content }) => [id, content]));
  return {
    specials: new Map(specials.map(({ id, content }) => [content, id])),
    mark,
    encode,
    encodeAfter(text, previous = -1) {
      if (!isSentencePiece) return encode(text);
      const before = addedTexts.get(previous) ?? STAND_IN;
      return encode(before + text).slice(encode(before).length);
    },
    decode(ids) {
      // A checkpoint may have more rows than its tokenizer has tokens.
      const known = ids.filter((id) => tokenizer.id_to_token(id) !== undefined);
      if (known.length === 0) return '';
      return tokenizer.decode(known).replace(marks, (_, id: string) => textOf.get(Number(id)) ?? '');
    },
  };
}
