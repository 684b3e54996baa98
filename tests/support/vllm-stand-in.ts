/** A vLLM on loopback. Its replies are those that scripts/vllm/record.ts recorded, with another model's numbers put in. */
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { setImmediate } from 'node:timers/promises';
import type { Context, Steer } from '../../src/core/engine.ts';
import { seededRandom } from '../../src/core/random.ts';
import type { CompletionRequest } from '../../src/vllm/protocol.ts';

export interface Reply {
  status: number;
  type: string;
  body: string;
}

export const RECORDED = JSON.parse(
  readFileSync(new URL('../fixtures/vllm-replies.json', import.meta.url), 'utf8'),
) as Record<
  | 'version'
  | 'models'
  | 'tokenize'
  | 'stream'
  | 'stopped'
  | 'steered'
  | 'scored'
  | 'states'
  | 'tooLong'
  | 'noModel'
  | 'noKey',
  Reply
>;

export interface StandInModel {
  name: string;
  encode(text: string): number[];
  /** Every token's log-probability after each position from `from` on. */
  distributions(context: Context, from: number): Promise<Float32Array[]>;
  /** Each layer's output at the last position. Absent for a server without vllm-lens. */
  states?(context: Context): Promise<Float32Array[]>;
}

/** "drop" closes the connection without a word, and a number does so after that many tokens. */
export type Fault = Reply | 'drop' | number;

export interface Behaviour {
  key?: string;
  adapters?: string[];
  fault?(body: CompletionRequest): Fault | undefined;
  /** Awaited before each token of a stream. */
  pace?(): Promise<unknown>;
  /** Changes a request, as a server that is set up otherwise would read it. */
  misread?(body: CompletionRequest): CompletionRequest;
  /** As with `--logprobs-mode processed_logprobs`. */
  isProcessed?: boolean;
}

export interface StandIn {
  url: string;
  /** Both may be changed while it runs. */
  model: StandInModel;
  behaviour: Behaviour;
  seen: { routes: Set<string>; completions: number; tokens: number; inFlight: number; mostInFlight: number };
  close(): void;
}

const rankings = new WeakMap<Float32Array, number[]>();

function likeliest(logps: Float32Array): number[] {
  if (!rankings.has(logps))
    rankings.set(
      logps,
      [...logps.keys()].sort((a, b) => logps[b]! - logps[a]!),
    );
  return rankings.get(logps)!;
}

function tempered(logps: Float32Array, temperature: number): Float32Array {
  const total = logps.reduce((sum, logp) => sum + Math.exp(logp / temperature), 0);
  return logps.map((logp) => logp / temperature - Math.log(total));
}

function sample(logps: Float32Array, temperature: number, share: number): number {
  return Math.max(
    0,
    tempered(logps, temperature).findIndex((logp) => (share -= Math.exp(logp)) < 0),
  );
}

function steersOf({ vllm_xargs }: CompletionRequest): Steer[] {
  type Given = { activations: { data: string }; layer_indices: [number] };
  return (JSON.parse(vllm_xargs?.apply_steering_vectors ?? '[]') as Given[]).map((given) => ({
    layer: given.layer_indices[0],
    vector: new Float32Array(Uint8Array.from(Buffer.from(given.activations.data, 'base64')).buffer),
    from: 0,
  }));
}

/** A zstd frame whose blocks are stored as they are. */
function zstdFrame(bytes: Buffer): Buffer {
  const BLOCK = 2 ** 17;
  const parts: Buffer[] = [Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, 7 << 3])];
  for (let at = 0; at < bytes.length; at += BLOCK) {
    const [block, header] = [bytes.subarray(at, at + BLOCK), Buffer.alloc(3)];
    header.writeUIntLE((block.length << 3) | Number(at + BLOCK >= bytes.length), 0, 3);
    parts.push(header, block);
  }
  return Buffer.concat(parts);
}

const [EVENT, SCORED, STATES, MODELS, TOKENIZED] = [
  RECORDED.stream.body.split('\n')[0]!.slice('data: '.length),
  ...[RECORDED.scored, RECORDED.states, RECORDED.models, RECORDED.tokenize].map(({ body }) => body),
].map((body) => JSON.parse(body));

async function activationsOf({ states }: StandInModel, context: Context, layers: number[]): Promise<object> {
  const all: Float32Array[][] = [];
  for (const at of context.ids.keys())
    all.push(await states!({ ...context, ids: context.ids.slice(0, at + 1) }));
  const values = Float32Array.from(layers.flatMap((layer) => all.flatMap((state) => [...state[layer]!])));
  const data = zstdFrame(Buffer.from(values.buffer)).toString('base64');
  const shape = [layers.length, all.length, all[0]![0]!.length];
  return { residual_stream: { ...STATES.activations.residual_stream, data, shape } };
}

/** The choice of each token, as vLLM words it. */
async function* choicesFor(
  { model, behaviour }: StandIn,
  body: CompletionRequest,
  context: Context,
): AsyncGenerator<object> {
  const { temperature, max_tokens: most, stop_token_ids: stops = [] } = body;
  const random = seededRandom(body.seed ?? 0);
  const ids = [...context.ids];
  for (let count = 1; count <= most; count++) {
    const raw = (await model.distributions({ ...context, ids }, ids.length - 1))[0]!;
    const id =
      body.allowed_token_ids?.[0] ??
      (temperature > 0 ? sample(raw, temperature, random()) : likeliest(raw)[0]!);
    const logps = behaviour.isProcessed && temperature > 0 ? tempered(raw, temperature) : raw;
    const top = [id, ...likeliest(logps).slice(0, body.logprobs)].map((each) => [
      `token_id:${each}`,
      logps[each],
    ]);
    const logprobs = {
      ...EVENT.choices[0].logprobs,
      tokens: [`token_id:${id}`],
      token_logprobs: [logps[id]],
      top_logprobs: [Object.fromEntries(top)],
    };
    yield { logprobs, finish_reason: stops.includes(id) ? 'stop' : count === most ? 'length' : null };
    if (stops.includes(id)) return;
    ids.push(id);
  }
}

const send = (response: ServerResponse, { status, type, body }: Reply): void =>
  void response.writeHead(status, { 'content-type': type }).end(body);
const sendJson = (response: ServerResponse, value: object): void =>
  send(response, { ...RECORDED.version, body: JSON.stringify(value) });

async function complete(standIn: StandIn, asked: CompletionRequest, response: ServerResponse): Promise<void> {
  const { model, behaviour, seen } = standIn;
  const fault = behaviour.fault?.(asked);
  if (fault === 'drop') return void response.destroy();
  if (typeof fault === 'object') return send(response, fault);
  if (![model.name, ...(behaviour.adapters ?? [])].includes(asked.model))
    return send(response, RECORDED.noModel);
  const body = behaviour.misread?.(asked) ?? asked;
  if (body.prompt.length + body.max_tokens > MODELS.data[0].max_model_len)
    return send(response, RECORDED.tooLong);
  const context = { ids: body.prompt, steer: model.states && steersOf(body) };
  const choices = choicesFor(standIn, body, context);
  if (!body.stream) {
    const rows = body.prompt_logprobs === undefined ? undefined : await model.distributions(context, 0);
    const scores =
      rows && body.prompt.map((id, at) => (at > 0 ? { [id]: { logprob: rows[at - 1]![id] } } : null));
    const layers = model.states && body.vllm_xargs?.output_residual_stream;
    return sendJson(response, {
      ...SCORED,
      choices: [{ ...SCORED.choices[0], ...(await choices.next()).value, prompt_logprobs: scores ?? null }],
      ...(layers && { activations: await activationsOf(model, context, JSON.parse(layers)) }),
    });
  }
  response.writeHead(200, { 'content-type': RECORDED.stream.type });
  let sent = 0;
  for await (const choice of choices) {
    await (behaviour.pace?.() ?? setImmediate());
    if (response.destroyed) return;
    if (sent++ === fault) return void response.socket!.end();
    seen.tokens++;
    response.write(
      `data: ${JSON.stringify({ ...EVENT, choices: [{ ...EVENT.choices[0], ...choice }] })}\n\n`,
    );
  }
  response.end('data: [DONE]\n\n');
}

async function answer(standIn: StandIn, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const { model, behaviour, seen } = standIn;
  const { url = '', headers } = request;
  const body = JSON.parse((await text(request)) || '{}');
  seen.routes.add(url);
  if (behaviour.key && url.startsWith('/v1') && headers.authorization !== `Bearer ${behaviour.key}`)
    return send(response, RECORDED.noKey);
  if (url === '/version') return send(response, RECORDED.version);
  if (url === '/tokenize') return sendJson(response, { ...TOKENIZED, tokens: model.encode(body.prompt) });
  if (url === '/v1/models') {
    const base = { ...MODELS.data[0], id: model.name, root: model.name };
    const adapters = (behaviour.adapters ?? []).map((id) => ({
      ...base,
      id,
      root: `/adapters/${id}`,
      parent: model.name,
      max_model_len: null,
    }));
    return sendJson(response, { ...MODELS, data: [base, ...adapters] });
  }
  if (url !== '/v1/completions') return send(response, { ...RECORDED.version, status: 404, body: '{}' });
  seen.completions++;
  seen.mostInFlight = Math.max(seen.mostInFlight, ++seen.inFlight);
  await complete(standIn, body, response).finally(() => seen.inFlight--);
}

export async function startStandIn(
  model: StandInModel,
  behaviour: Behaviour = {},
  port = 0,
): Promise<StandIn> {
  const server = createServer((request, response) => {
    answer(standIn, request, response).catch((error: Error) =>
      response.headersSent
        ? response.destroy()
        : send(response, {
            ...RECORDED.version,
            status: 400,
            body: JSON.stringify({ error: { message: error.message } }),
          }),
    );
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  const standIn: StandIn = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    model,
    behaviour,
    seen: { routes: new Set(), completions: 0, tokens: 0, inFlight: 0, mostInFlight: 0 },
    close: () => server.close().closeAllConnections(),
  };
  return standIn;
}
