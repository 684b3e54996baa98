/** From `--server` to an engine. The model's own files give only its tokenizer, template and shape. */
import type { Engine } from '../core/engine.ts';
import { UserError } from '../core/errors.ts';
import { keyVariableOf } from '../io/chat-server/errors.ts';
import { type Address, Connection, rootOf } from '../vllm/connection.ts';
import { describeServed, type ServedDescription } from '../vllm/description.ts';
import { hubIdIn } from '../vllm/listing.ts';
import { modelsOn, openVllm } from '../vllm/open.ts';
import { defaultsFor, type ModelOptions, openModelFiles, withNotesTold } from './node-models.ts';
import type { Monitor } from './open.ts';
import { DEFAULT_WAIT_SECONDS, requestsOf, type ServerOptions, urlsOf } from './server-options.ts';

type Options = ModelOptions & ServerOptions;

export function addressesOf(options: ServerOptions): Address[] {
  const key = process.env[keyVariableOf('server')]?.trim();
  return [...new Set(urlsOf(options).map(rootOf))].map((url) => ({ url, key }));
}

/** The hub model that a server was started with. */
async function hubModelOn(connection: Connection, { signal }: Monitor): Promise<string> {
  const base = (await modelsOn(connection, signal)).find(({ parent }) => !parent);
  const name = hubIdIn(base?.root ?? base?.id ?? 'no model');
  if (/^\w[\w.-]*\/\w[\w.-]*$/.test(name)) return name;
  throw new UserError(
    'bad-input',
    `${connection.url} serves ${name}, which is no hub id. Name that model with --model, for its tokenizer and template.`,
  );
}

export async function describeServer(options: Options, monitor: Monitor): Promise<ServedDescription> {
  const first = new Connection(addressesOf(options)[0]!);
  const isNamed = (options.model ?? options.adapter) !== undefined;
  const model = isNamed ? options.model : await hubModelOn(first, monitor);
  const description = await describeServed(await openModelFiles({ ...options, model }, monitor), monitor);
  const defaults = await defaultsFor(description.info.name);
  return {
    ...description,
    info: { ...description.info, ...(defaults && { defaults }) },
    servedAs: options.serverModel,
  };
}

export async function openServerEngine(
  options: Options,
  monitor: Monitor = {},
  described?: ServedDescription,
): Promise<Engine> {
  const { weights, serverWait: waitSeconds = DEFAULT_WAIT_SECONDS } = options;
  const { signal, onNote } = monitor;
  const connections = addressesOf(options).map((address) => new Connection(address));
  if (weights) onNote?.('The server decides the precision, so --weights has no effect.');
  const description = described ?? (await describeServer(options, monitor));
  const dispatch = { requests: requestsOf(options)!, waitSeconds, onNote };
  return withNotesTold(await openVllm(connections, description, { ...dispatch, signal }), monitor);
}
