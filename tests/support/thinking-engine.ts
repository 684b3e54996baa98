import { buildChat } from '../../src/models/chat-template.ts';
import { readFixture } from './fixtures.ts';
import { scriptedEngine } from './scripted-engine.ts';

const turn = (content: string) => `{{ '<|im_start|>' + m.role + '\\n' + ${content} + '<|im_end|>' }}`;
const ANSWER_ONLY = "m.content.split('</think>')[-1].lstrip('\\n')";
const OPENING = "{{ '<|im_start|>assistant\\n' }}";
const SWITCH = "{% if enable_thinking is false %}{{ '<think>\\n\\n</think>\\n' }}{% endif %}";
const each = (body: string) => `{% for m in messages %}${body}{% endfor %}`;

/** The three ways in which published templates treat thinking: as SmolLM3's, Qwen3's and R1's do. */
export const TEMPLATES = {
  keeps: `{{ strftime_now('%d %B %Y') }}${each(turn('m.content'))}${OPENING}${SWITCH}`,
  drops: each(turn(ANSWER_ONLY)) + OPENING + SWITCH,
  opens: `${each(turn(ANSWER_ONLY))}${OPENING}{{ '<think>\\n' }}`,
};

export const [OPEN, CLOSE] = [320, 321];

/** The tiny tokenizer, with thinking tags that are not flagged as special. */
export function thinkingChat(template: string) {
  const tokenizer = readFixture('tiny-llama/tokenizer.json');
  const tags = ['<think>', '</think>'].map((content, at) => ({ id: OPEN + at, content, special: false }));
  const added_tokens = [...tokenizer.added_tokens, ...tags];
  return buildChat('thinker', {
    tokenizer: { ...tokenizer, added_tokens },
    template,
    eosToken: '<|im_end|>',
    endIds: [],
  });
}

/**
 * An engine that says what `reply` gives, a character at a time.
 * "«" and "»" are the tags' own tokens, and "?" has a surprisal of 3.
 */
export function thinkingEngine(template: string, reply: (prompt: string, context) => string) {
  const chat = thinkingChat(template);
  const base = scriptedEngine({ info: { thinking: chat.thinking.mode } });
  const asked = [];
  const idsOf = (text) =>
    [...text].flatMap((mark) => ({ '«': [OPEN], '»': [CLOSE] })[mark] ?? chat.encode(mark));
  return {
    ...base,
    chat,
    asked,
    async *generate(context, options) {
      const prompt = chat.decode(context.ids).replaceAll('<|im_start|>', '[').replaceAll('<|im_end|>', ']');
      asked.push({ prompt, context, options });
      for (const id of [...idsOf(reply(prompt, context)), chat.endOfTurn].slice(0, options.maxTokens)) {
        options.signal?.throwIfAborted();
        const surprisal = chat.decode([id]) === '?' ? 3 : 0.1;
        yield { id, surprisal, entropy: surprisal, top: [{ id, logp: -surprisal }] };
      }
    },
  };
}
