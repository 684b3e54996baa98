import type { Chat } from '../../src/core/chat.ts';
import type { Context, Decode, Engine, Token } from '../../src/core/engine.ts';
import { UserError } from '../../src/core/errors.ts';
import type { ModelInfo } from '../../src/core/model-info.ts';

/** Ids above Unicode, and how `render` shows them. */
const SPECIAL = ['<end>', '<system>', '<user>', '<assistant>'];
const FIRST_SPECIAL = 0x110000;
const special = (name: string) => FIRST_SPECIAL + SPECIAL.indexOf(`<${name}>`);
const encode = (text: string) => [...text].map((character) => character.codePointAt(0)!);

/** "<user>Hi<end><assistant>". */
export function render(ids: readonly number[]): string {
  return ids.map((id) => SPECIAL[id - FIRST_SPECIAL] ?? String.fromCodePoint(id)).join('');
}

/** One token per character. */
export const scriptedChat: Chat = {
  endOfTurn: special('end'),
  stopIds: [special('end')],
  encode,
  decode: render,
  prompt: (messages) => [
    ...messages.flatMap(({ role, content }) => [special(role), ...encode(content), special('end')]),
    special('assistant'),
  ],
  nextTurn: (user) => [
    special('end'),
    ...scriptedChat.prompt(user === undefined ? [] : [{ role: 'user', content: user }]),
  ],
};

/** A reply; `surprisals` go by character and default to 0.1. With `error`, it fails after its text. */
export type Line = string | { text: string; surprisals?: number[]; error?: Error };

export interface Script {
  /** `prompt` is the rendered context. */
  reply?(prompt: string, context: Context, options: Decode): Line;
  /** The log-probability of a whole continuation. Default: −1 per character. */
  score?(prompt: string, continuation: string, context: Context): number;
  info?: Partial<ModelInfo>;
}

export interface ScriptedEngine extends Required<Omit<Engine, 'checkRoom'>> {
  /** Every call so far. `yielded` counts the tokens that were taken from it. */
  calls: { kind: 'generate' | 'score' | 'pool'; prompt: string; context: Context; yielded: number }[];
}

/** Entropy is twice the surprisal, and the runner-up has half of the remaining probability. */
function tokenOf(id: number, surprisal: number): Token {
  const second = Math.log(Math.max(1e-9, Math.min(Math.exp(-surprisal), (1 - Math.exp(-surprisal)) / 2)));
  const top = [
    { id, logp: 0 - surprisal },
    { id: 63, logp: second },
  ];
  return { id, surprisal, entropy: 2 * surprisal, top };
}

/** An engine that says what it is told. The hidden state of id t at layer m is (m + 1) · [t, 1, 0, …]. */
export function scriptedEngine({ reply = () => 'Yes.', score, info }: Script = {}): ScriptedEngine {
  const calls: ScriptedEngine['calls'] = [];
  const model: ModelInfo = {
    name: 'scripted',
    revision: 'scripted-1',
    architecture: 'llama',
    layers: 4,
    hiddenSize: 8,
    vocabSize: FIRST_SPECIAL + SPECIAL.length,
    contextLength: 8192,
    parameters: 2e9,
    weights: 'f32',
    backend: 'cpu',
    device: 'a script',
    ...info,
  };
  function record(kind: 'generate' | 'score' | 'pool', context: Context, signal?: AbortSignal) {
    signal?.throwIfAborted();
    if (context.ids.length >= model.contextLength)
      throw new UserError('context-full', 'The context is full.');
    const call = { kind, prompt: render(context.ids), context, yielded: 0 };
    calls.push(call);
    return call;
  }
  return {
    info: model,
    chat: scriptedChat,
    can: new Set(['steer', 'hidden', 'entropy']),
    calls,
    async *generate(context, options) {
      const call = record('generate', context, options.signal);
      const line = reply(call.prompt, context, options);
      const { text, surprisals = [], error } = typeof line === 'string' ? { text: line } : line;
      const ids = [...encode(text), scriptedChat.endOfTurn].slice(0, options.maxTokens);
      for (const [index, id] of ids.entries()) {
        options.signal?.throwIfAborted();
        if (error && id === scriptedChat.endOfTurn) throw error;
        call.yielded++;
        yield tokenOf(id, surprisals[index] ?? 0.1);
      }
    },
    async score(context, continuations, options) {
      const { prompt } = record('score', context, options?.signal);
      return continuations.map((ids) =>
        ids.map(() => (score ? score(prompt, render(ids), context) / ids.length : -1)),
      );
    },
    async pool(context, span, options) {
      record('pool', context, options?.signal);
      const ids = context.ids.slice(...span);
      const median = ids.toSorted((a, b) => a - b)[ids.length >> 1]!;
      return Array.from({ length: model.layers }, (_, layer) => {
        const state = (id: number) =>
          Float32Array.from({ length: model.hiddenSize }, (_, at) => (layer + 1) * ([id, 1][at] ?? 0));
        return {
          mean: state(ids.reduce((sum, id) => sum + id, 0) / ids.length),
          last: state(ids.at(-1)!),
          medianNorm: Math.hypot(...state(median)),
        };
      });
    },
  };
}

/** Replies with `greedy`, and to each new seed with the next of `samples`. */
export function inTurn(greedy: Line, samples: Line[]): NonNullable<Script['reply']> {
  const seeds: (number | undefined)[] = [];
  return (_prompt, _context, { temperature, seed }) => {
    if (!temperature) return greedy;
    if (!seeds.includes(seed)) seeds.push(seed);
    return samples[seeds.indexOf(seed) % samples.length]!;
  };
}
