import { Template } from '@huggingface/jinja';
import { once } from 'es-toolkit/function/once';
import type { Chat, Message, ThinkingMode } from '../core/chat.ts';
import { messageOf, UserError } from '../core/errors.ts';
import { unsupported } from './files.ts';
import { addsLeadingSpace, textTokenizer, type TokenizerJson, withSpecials } from './tokenizer.ts';

/** Templates would write today's date, and no run could be repeated. This is Llama 3.1's default. */
const PINNED_DATE = new Date('2024-07-26T00:00:00Z');
const THINKING_TAGS = [
  ['<think>', '</think>'],
  ['[THINK]', '[/THINK]'],
] as const;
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

/** Made once, since formatting a date takes longer than rendering a template. */
const pinnedFields = once((): Record<string, string> => {
  const part = (options: Intl.DateTimeFormatOptions): string =>
    PINNED_DATE.toLocaleString('en-US', { ...options, timeZone: 'UTC' });
  return {
    Y: part({ year: 'numeric' }),
    y: part({ year: '2-digit' }),
    m: part({ month: '2-digit' }),
    b: part({ month: 'short' }),
    B: part({ month: 'long' }),
    d: part({ day: '2-digit' }),
    a: part({ weekday: 'short' }),
    A: part({ weekday: 'long' }),
    H: '00',
    M: '00',
    S: '00',
  };
});

/** Python's `strftime` of the pinned date, in English whatever the locale. */
const pinnedStrftime = (format: string): string =>
  format.replace(/%-?(\w)/g, (field, letter: string) => pinnedFields()[letter] ?? field);

type Render = (messages: readonly Message[], mode?: ThinkingMode) => string;

const ASKED: Message = { role: 'user', content: '?' };
const ANSWERED: Message[] = [ASKED, { role: 'assistant', content: REPLY }];

function templateOf(owner: string, { template, bosToken, eosToken }: ChatFiles): Render {
  if (!template) unsupported(owner, 'it has no chat template. Choose an instruction-tuned model');
  // Python's Jinja reads any line end as "\n", and Git on Windows changes them.
  // The library lets no caller replace its own `strftime_now`.
  const source = template.replace(/\r\n?/g, '\n').replaceAll('strftime_now', 'pinned_strftime');
  let compiled: Template | undefined;
  return (messages, mode) => {
    try {
      return (compiled ??= new Template(source)).render({
        messages,
        add_generation_prompt: true,
        bos_token: bosToken ?? '',
        eos_token: eosToken ?? '',
        date_string: pinnedStrftime('%d %b %Y'),
        pinned_strftime: pinnedStrftime,
        ...(mode && { enable_thinking: mode === 'on' }),
      });
    } catch (error) {
      throw new UserError('unsupported-model', `The chat template of ${owner} failed: ${messageOf(error)}`);
    }
  };
}

/** A model thinks if its template knows of it, and its tokenizer has a token for each tag. */
function thinkingTags({ template = '', tokenizer }: ChatFiles): (typeof THINKING_TAGS)[number] | undefined {
  const isToken = (tag: string): boolean => tokenizer.added_tokens.some(({ content }) => content === tag);
  return THINKING_TAGS.find(
    (tags) => tags.every(isToken) && [...tags, 'enable_thinking'].some((word) => template.includes(word)),
  );
}

export function buildChat(owner: string, files: ChatFiles): Chat {
  const { eosToken, endIds } = files;
  const fill = templateOf(owner, files);
  const tags = thinkingTags(files);
  const sample = fill([...ANSWERED, ASKED]);
  const [beforeReply = '', afterReply = ''] = sample.split(REPLY);
  // Many models add their end of turn, their roles or their thinking tags without flagging them as special.
  const isMarkup = ({ id, content }: { id: number; content: string }): boolean =>
    content.trim() !== '' &&
    (content === eosToken ||
      endIds.includes(id) ||
      afterReply.trimStart().startsWith(content) ||
      tags?.some((tag) => tag === content) === true ||
      (/^<.+>$|^\[.+\]$/.test(content) && sample.includes(content)));
  const tokenizer = textTokenizer(owner, withSpecials(files.tokenizer, isMarkup));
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
  const hidden = (text: string): string => text.replace(specialText, markOf);
  const marked = (text: string): string => text.replace(swappable, (found) => swaps.get(found)!);
  const forTemplate = ({ role, content, thinking }: Message): Message => {
    const thought =
      tags && thinking ? `${tags[0]}${hidden(thinking.text)}${thinking.closed ? tags[1] : ''}` : '';
    return { role, content: thought + hidden(content) };
  };

  /** What a prompt ends with of a think block: nothing, its opening, or an empty one. */
  function thinkBlockOf(mode?: ThinkingMode): string {
    const ending = fill([ASKED], mode).split(ASKED.content).at(-1)!;
    return tags && ending.includes(tags[0]) ? ending.slice(ending.indexOf(tags[0])) : '';
  }
  const isClosed = (block: string): boolean => tags !== undefined && block.includes(tags[1]);
  // A template without a switch gets an empty think block, which is what those with one write.
  const whenOff = thinkBlockOf('off');
  const closing = !tags || isClosed(whenOff) ? '' : `${whenOff ? '' : `${tags[0]}\n`}\n${tags[1]}\n\n`;

  const render: Render = (messages, mode) =>
    marked(fill(messages.map(forTemplate), mode) + (mode === 'off' ? closing : ''));
  const prompt = (messages: readonly Message[], mode?: ThinkingMode): number[] =>
    tokenizer.encode(render(messages, mode));

  function nextTurn(user?: string, mode?: ThinkingMode): number[] {
    const text = render(user === undefined ? ANSWERED : [...ANSWERED, { role: 'user', content: user }], mode);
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

  function encodeRaw(text: string): number[] {
    const { bosToken = '' } = files;
    // A model whose conversations start with this token, and hold it only there, has never seen a text without it.
    const start = sample.lastIndexOf(bosToken) === 0 && !text.startsWith(bosToken) ? bosToken : '';
    return tokenizer.encode(hidden(start + text));
  }

  const endOfTurn = nextTurn('?')[0]!;
  const eos = tokenizer.specials.get(eosToken ?? '') ?? endOfTurn;
  const plain = {
    endOfTurn,
    stopIds: [...new Set([endOfTurn, eos, ...endIds])],
    encode,
    encodeRaw,
    decode: tokenizer.decode,
  };
  if (!tags) return { ...plain, prompt: (messages) => prompt(messages), nextTurn: (user) => nextTurn(user) };

  const [open, close] = [tokenizer.specials.get(tags[0])!, tokenizer.specials.get(tags[1])!];
  const chatOf = (mode: ThinkingMode): Chat => ({
    ...plain,
    prompt: (messages) => prompt(messages, mode),
    nextTurn: (user) => nextTurn(user, mode),
    thinking: {
      mode,
      open,
      close,
      opened: mode === 'on' ? thinkBlockOf(mode) : '',
      switched: (other) => chats[other],
    },
  });
  const chats = { on: chatOf('on'), off: chatOf('off') };
  return chats[isClosed(thinkBlockOf()) ? 'off' : 'on'];
}
