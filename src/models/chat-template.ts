import { Template } from '@huggingface/jinja';
import type { Chat, Message } from '../core/chat.ts';
import { messageOf, UserError } from '../core/errors.ts';
import { unsupported } from './llama-config.ts';
import { textTokenizer, type TokenizerJson } from './tokenizer.ts';

/** Llama 3.2's template would write today's date, and no run could be repeated. This is Llama 3.1's default. */
const PINNED_DATE = '26 Jul 2024';
const REPLY = '\uE000reply\uE000';

export interface ChatFiles {
  tokenizer: TokenizerJson;
  template?: string;
  bosToken?: string;
  eosToken?: string;
  /** End tokens that the model's configuration lists. */
  endIds: readonly number[];
}

function anyOf(texts: Iterable<string>): RegExp {
  const longestFirst = [...texts].sort((a, b) => b.length - a.length);
  const escaped = longestFirst.map((text) => text.replace(/[^\w\s]/g, '\\$&'));
  return new RegExp(escaped.join('|') || '(?!)', 'g');
}

export function buildChat(owner: string, files: ChatFiles): Chat {
  const { bosToken, eosToken, endIds } = files;
  const template =
    files.template || unsupported(owner, 'it has no chat template. Choose an instruction-tuned model');
  const tokenizer = textTokenizer(owner, files.tokenizer);
  const specialText = anyOf(tokenizer.specials.keys());
  const specialIds = new Set(tokenizer.specials.values());
  const markOf = (text: string): string => tokenizer.mark(tokenizer.specials.get(text)!);
  const swaps = new Map(
    [...tokenizer.specials.keys()].flatMap((text) => [
      [text, markOf(text)],
      [markOf(text), text],
    ]),
  );
  const swappable = anyOf(swaps.keys());
  let compiled: Template | undefined;

  /** Content goes in with its special-token text hidden as marks; one swap then marks only the template's own. */
  function render(messages: readonly Message[]): string {
    try {
      return (compiled ??= new Template(template))
        .render({
          messages: messages.map(({ role, content }) => ({
            role,
            content: content.replace(specialText, markOf),
          })),
          add_generation_prompt: true,
          bos_token: bosToken ?? '',
          eos_token: eosToken ?? '',
          date_string: PINNED_DATE,
        })
        .replace(swappable, (text) => swaps.get(text)!);
    } catch (error) {
      throw new UserError('unsupported-model', `The chat template of ${owner} failed: ${messageOf(error)}`);
    }
  }

  function nextTurn(user?: string): number[] {
    const text = render([
      { role: 'user', content: '?' },
      { role: 'assistant', content: REPLY },
      ...(user === undefined ? [] : [{ role: 'user' as const, content: user }]),
    ]);
    const ids = tokenizer.encode(text.slice(text.indexOf(REPLY) + REPLY.length));
    const end = ids.findIndex((id) => specialIds.has(id));
    if (!text.includes(REPLY) || end < 0) {
      throw new UserError(
        'unsupported-model',
        `The chat template of ${owner} ends a turn with no special token.`,
      );
    }
    return ids.slice(end);
  }

  const endOfTurn = nextTurn('?')[0]!;
  const eos = tokenizer.specials.get(eosToken ?? '') ?? endOfTurn;
  return {
    endOfTurn,
    stopIds: [...new Set([endOfTurn, eos, ...endIds])],
    encode: tokenizer.encode,
    decode: tokenizer.decode,
    prompt: (messages) => tokenizer.encode(render(messages)),
    nextTurn,
  };
}
