import { Template } from '@huggingface/jinja';
import type { Chat, Message } from '../core/chat.ts';
import { messageOf, UserError } from '../core/errors.ts';
import { unsupported } from './files.ts';
import { addsLeadingSpace, textTokenizer, type TokenizerJson, withSpecials } from './tokenizer.ts';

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

function commonEnd(a: readonly number[], b: readonly number[]): number[] {
  let length = 0;
  while (length < a.length && a.at(-1 - length) === b.at(-1 - length)) length++;
  return a.slice(a.length - length);
}

type Render = (messages: readonly Message[]) => string;

const ASKED: Message = { role: 'user', content: '?' };
const ANSWERED: Message[] = [ASKED, { role: 'assistant', content: REPLY }];

function templateOf(owner: string, { template, bosToken, eosToken }: ChatFiles): Render {
  if (!template) unsupported(owner, 'it has no chat template. Choose an instruction-tuned model');
  // Python's Jinja reads any line end as "\n", and Git on Windows changes them.
  const source = template.replace(/\r\n?/g, '\n');
  let compiled: Template | undefined;
  return (messages) => {
    try {
      return (compiled ??= new Template(source)).render({
        messages,
        add_generation_prompt: true,
        bos_token: bosToken ?? '',
        eos_token: eosToken ?? '',
        date_string: PINNED_DATE,
      });
    } catch (error) {
      throw new UserError('unsupported-model', `The chat template of ${owner} failed: ${messageOf(error)}`);
    }
  };
}

export function buildChat(owner: string, files: ChatFiles): Chat {
  const { eosToken, endIds } = files;
  const fill = templateOf(owner, files);
  const [beforeReply = '', afterReply = ''] = fill([...ANSWERED, ASKED]).split(REPLY);
  // Many fine-tunes add their end of turn without flagging it as special.
  const endsTurn = ({ id, content }: { id: number; content: string }): boolean =>
    content.trim() !== '' &&
    (content === eosToken || endIds.includes(id) || afterReply.trimStart().startsWith(content));
  const tokenizer = textTokenizer(owner, withSpecials(files.tokenizer, endsTurn));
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

  /** Content goes in with its special-token text hidden as marks; one swap then marks only the template's own. */
  const render: Render = (messages) =>
    fill(
      messages.map(({ role, content }) => ({ role, content: content.replace(specialText, markOf) })),
    ).replace(swappable, (text) => swaps.get(text)!);
  const prompt = (messages: readonly Message[]): number[] => tokenizer.encode(render(messages));

  function nextTurn(user?: string): number[] {
    const text = render(user === undefined ? ANSWERED : [...ANSWERED, { role: 'user', content: user }]);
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

  // Llama 2's template writes a space before a reply that its prompt lacks, and the reply's first token holds.
  const spacesReply = addsLeadingSpace(files.tokenizer) && beforeReply === `${fill([ASKED])} `;
  const opening = spacesReply ? commonEnd(prompt([ASKED]), prompt([{ role: 'user', content: 'a' }])) : [];

  function encode(text: string, { before = [] }: { before?: readonly number[] } = {}): number[] {
    const startsReply = opening.length > 0 && commonEnd(before, opening).length === opening.length;
    return tokenizer.encodeAfter(startsReply && /^\S/.test(text) ? ` ${text}` : text, before.at(-1));
  }

  const endOfTurn = nextTurn('?')[0]!;
  const eos = tokenizer.specials.get(eosToken ?? '') ?? endOfTurn;
  return {
    endOfTurn,
    stopIds: [...new Set([endOfTurn, eos, ...endIds])],
    encode,
    decode: tokenizer.decode,
    prompt,
    nextTurn,
  };
}
