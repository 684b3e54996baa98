/** From the addresses of servers to an engine, once each has proved what it can do. */
import type { Engine } from '../core/engine.ts';
import { type ModelInfo, SERVED_WEIGHTS, SERVER_ABILITIES } from '../core/model-info.ts';
import { TransientError, withRetries } from '../io/retry.ts';
import { buildChat } from '../models/chat-template.ts';
import { type Connection, serverFailed } from './connection.ts';
import type { ServedDescription } from './description.ts';
import { Dispatcher, type DispatchOptions } from './dispatcher.ts';
import { vllmEngine } from './engine.ts';
import { findListed, listModels, notListed } from './listing.ts';
import type { ListedModel } from './protocol.ts';
import { prove, type Proved, Replica } from './replica.ts';

/** Short, since a server that is not there at the start is most often a mistyped one. */
const OPENING_DELAYS_MS = [100, 200, 400, 800];

const ALWAYS_LACKING = {
  entropy:
    'vLLM gives only the likeliest tokens’ probabilities, so entropy can’t be measured on a server. Choose another signal.',
  positions:
    'vllm-lens does not steer only some positions exactly, so on a server the positions must be “all”.',
};

async function opening<T>(work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  try {
    return await withRetries(work, OPENING_DELAYS_MS, { signal });
  } catch (error) {
    if (!(error instanceof TransientError)) throw error;
    throw serverFailed(`${error.message} Start vLLM and wait until it is ready, or check --server.`);
  }
}

export const modelsOn = (connection: Connection, signal?: AbortSignal): Promise<ListedModel[]> =>
  opening(() => listModels(connection, signal), signal);

/** Leaves out servers of other models, so that one list serves a recipe that compares two. */
async function thoseServing(
  connections: Connection[],
  description: ServedDescription,
  signal?: AbortSignal,
): Promise<Connection[]> {
  const lists = await Promise.all(connections.map((connection) => modelsOn(connection, signal)));
  const serving = connections.filter((_, at) => findListed(lists[at]!, description));
  if (serving.length === 0) throw notListed(connections[0]!.url, lists[0]!, description);
  return serving;
}

export async function openVllm(
  connections: Connection[],
  description: ServedDescription,
  { signal, ...options }: DispatchOptions & { signal?: AbortSignal },
): Promise<Engine> {
  const { name, contextLength } = description.info;
  const chat = buildChat(name, description.chat);
  const serving = await thoseServing(connections, description, signal);
  const all = await Promise.all(
    serving.map((connection) => opening(() => prove(connection, description, chat, signal), signal)),
  );
  const lacks = Object.assign({}, ...all.map((proved) => proved.lacks)) as Proved['lacks'];
  const can = SERVER_ABILITIES.filter((ability) => !lacks[ability]);
  const distinct = (read: (proved: Proved) => string): string => [...new Set(all.map(read))].join(', ');
  const server = {
    model: distinct(({ listed }) => listed.id),
    version: distinct(({ version }) => version),
    can,
  };
  const info: ModelInfo = {
    ...description.info,
    contextLength: Math.min(contextLength, ...all.map(({ listed }) => listed.max_model_len ?? Infinity)),
    weights: SERVED_WEIGHTS,
    backend: 'vllm',
    device: `vLLM ${server.version}${can.includes('hidden') ? ' with vllm-lens' : ''}`,
    ...(chat.thinking && { thinking: chat.thinking.mode }),
    server,
  };
  const replicas = all.map(
    (proved) => new Replica(proved, () => prove(proved.model.connection, description, chat)),
  );
  const known = { info, chat, can: new Set(can), lacks: { ...lacks, ...ALWAYS_LACKING } };
  return {
    ...vllmEngine(known, new Dispatcher(replicas, options)),
    tuning: description.tuning,
    notes: connections
      .filter((connection) => !serving.includes(connection))
      .map(({ url }) => `${url} does not serve ${name}, and is left out.`),
  };
}
