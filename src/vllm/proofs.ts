/** Proves what a server can do. vLLM ignores arguments that it does not know, so a reply alone shows nothing. */
import { mean, sum } from 'd3-array';
import type { Chat } from '../core/chat.ts';
import type { Token } from '../core/engine.ts';
import { UserError } from '../core/errors.ts';
import type { ServerAbility } from '../core/model-info.ts';
import { seededRandom } from '../core/random.ts';
import type { Sequence } from '../gpu/schedule/sequence.ts';
import { TransientError } from '../io/retry.ts';
import { serverFailed } from './connection.ts';
import type { ServedDescription } from './description.ts';
import { ROUTES, tokenizedSchema } from './protocol.ts';
import { OtherModel, type Drawing, type ServedModel } from './served-model.ts';

const PLAIN_TEXT = 'The river rose in the night, and by morning the lower road was under';
const MIXED_TEXT = `${PLAIN_TEXT} 12,345.6 m³ of water.\n\n  Naïve café, 東京 🙂: f(x) = x**2; Don't!`;

/** In nats. In 16 bits, a log-probability moves by a tenth or two with what is batched beside it. */
const NOISE = 0.35;
/** Longer than a block of the prefix cache, which has 16 tokens on a GPU and 128 on a CPU. */
const CACHED_TOKENS = 136;
const STEPS = 3;

interface Subject {
  model: ServedModel;
  description: ServedDescription;
  chat: Chat;
  signal?: AbortSignal;
}

async function drawn({ model, signal }: Subject, sequence: Sequence, drawing: Drawing): Promise<Token[]> {
  const tokens: Token[] = [];
  await model.generate(sequence, drawing, (token) => tokens.push(token) > 0, signal);
  return tokens;
}

/** How far the tokens that were generated after a sequence are from their scores as part of a prompt, which uses no cache. */
async function gapFromScored(
  { model, signal }: Subject,
  sequence: Sequence,
  tokens: Token[],
): Promise<number> {
  const ids = [...sequence.ids, ...tokens.map(({ id }) => id)];
  const { given } = await model.score({ ...sequence, ids }, sequence.ids.length, ids.at(-1)!, signal);
  return mean(tokens, ({ surprisal }, at) => Math.abs(given[at]! + surprisal))!;
}

async function proveTokenizer({ model, description, chat, signal }: Subject): Promise<void> {
  const prompt = MIXED_TEXT + (description.chat.eosToken ?? '');
  const body = { model: model.id, prompt, add_special_tokens: false };
  const { tokens } = await model.connection.request(ROUTES.tokenize, tokenizedSchema, body, signal);
  // Ours may start with the token that opens every text.
  const ours = chat.encodeRaw!(prompt);
  if (![ours, ours.slice(1)].some((ids) => ids.join() === tokens.join()))
    throw serverFailed(
      `The tokenizer of ${model.id} at ${model.connection.url} is not that of ${description.info.name}. Name the server’s model with --model.`,
    );
}

/** Neither a temperature nor a forced token may change the figures. */
async function proveRawLogprobs(subject: Subject): Promise<void> {
  const { model, chat, signal } = subject;
  const sequence = { ids: chat.encodeRaw!(PLAIN_TEXT) };
  const [hot] = await drawn(subject, sequence, { max_tokens: 1, temperature: 2, top_p: 0.9, seed: 0 });
  const { id, logp } = hot!.top.at(-1)!;
  const { after } = await model.score(sequence, sequence.ids.length, id, signal);
  const isRaw =
    sum(hot!.top, (each) => Math.exp(each.logp)) < 1.01 &&
    Math.abs(after.get(id)! - logp) < NOISE &&
    (await gapFromScored(subject, sequence, [{ ...hot!, id, surprisal: -logp }])) < NOISE;
  if (!isRaw)
    throw serverFailed(
      `The log-probabilities of ${model.connection.url} are not the model’s raw ones. Start vLLM with --logprobs-mode raw_logprobs.`,
    );
}

/** Throws where the server can't run any method. */
export async function proveBasics(subject: Subject): Promise<void> {
  await proveTokenizer(subject);
  await proveRawLogprobs(subject);
}

/** What is wrong with the server's steering, if anything. `before` is the last token's state at `layer`. */
async function steeringFault(
  subject: Subject,
  plain: Sequence,
  layer: number,
  before: Float32Array,
): Promise<string | undefined> {
  const { model, chat, signal } = subject;
  const random = seededRandom('proof');
  const size = Math.hypot(...before) / Math.sqrt(before.length);
  const vector = before.map(() => (random() < 0.5 ? -2 : 2) * size);
  const by = (added: Float32Array, key: string): Sequence['steer'] => [
    { layer, vector: added, from: 0, key },
  ];
  const [steer, zero] = [by(vector, 'proof'), by(new Float32Array(vector.length), 'zero')];

  const [after] = await model.pool({ ...plain, steer }, plain.ids.length - 1, [layer], signal);
  const miss = Math.hypot(...vector.map((value, at) => after!.last[at]! - before[at]! - value));
  if (miss > 0.1 * Math.hypot(...vector)) return 'a vector is not added to its layer’s output';

  const scores = async (sequence: Sequence): Promise<number[]> =>
    (await model.score(sequence, 1, plain.ids[1]!, signal)).given;
  const unsteered = await scores(plain);
  const effectOf = async (some: Sequence['steer']): Promise<number> =>
    mean(await scores({ ...plain, steer: some }), (logp, at) => Math.abs(logp - unsteered[at]!))!;
  const effect = await effectOf(steer);
  if (effect < NOISE) return 'a vector does not change the output';
  if ((await effectOf(zero)) > NOISE / 2) return 'a zero vector changes the output';

  // The text is new to the server, so that the steered request is the first to cache it.
  const fresh = chat.encodeRaw!(`${crypto.randomUUID()} ${`${PLAIN_TEXT} water. `.repeat(12)}`);
  const long = { ids: fresh.slice(0, CACHED_TOKENS) };
  const steered = await drawn(subject, { ...long, steer }, { max_tokens: STEPS });
  const later = await drawn(subject, long, { max_tokens: STEPS });
  if ((await gapFromScored(subject, long, later)) > NOISE)
    return 'a steered request changes later plain ones';
  if ((await gapFromScored(subject, { ...long, steer }, steered)) > Math.max(NOISE, effect / 4))
    return 'generated tokens are not steered as a prompt’s are';
  return undefined;
}

/** Why the server lacks each ability that it does. */
export async function proveLens(subject: Subject): Promise<Partial<Record<ServerAbility, string>>> {
  const { model, description, chat, signal } = subject;
  const { url } = model.connection;
  const plain = { ids: chat.encodeRaw!(PLAIN_TEXT) };
  const layer = description.info.layers >> 1;
  function refusal(error: unknown): string {
    if (!(error instanceof UserError) || error instanceof TransientError || error instanceof OtherModel)
      throw error;
    return error.message;
  }

  const states = await model.pool(plain, plain.ids.length - 1, [layer], signal).catch(refusal);
  if (typeof states === 'string') {
    const reason = `Steering and hidden states need the vllm-lens plug-in on the server. ${states}`;
    return { hidden: reason, steer: reason };
  }
  const fault = await steeringFault(subject, plain, layer, states[0]!.last).catch(refusal);
  return fault ? { steer: `Steering on ${url} failed its check: ${fault.replace(/\.$/, '')}.` } : {};
}
