/** Finds a model among those that a server lists. Taking another would credit its results to the wrong model. */
import type { UserError } from '../core/errors.ts';
import { type Connection, serverFailed } from './connection.ts';
import type { ServedDescription } from './description.ts';
import { type ListedModel, modelsSchema, ROUTES } from './protocol.ts';

export async function listModels(connection: Connection, signal?: AbortSignal): Promise<ListedModel[]> {
  return (await connection.request(ROUTES.models, modelsSchema, undefined, signal)).data;
}

/** The hub id in a path of the hub's cache, or else the text itself. */
export const hubIdIn = (root: string): string =>
  /models--([\w.-]+?)--([\w.-]+)\/snapshots\//.exec(root)?.slice(1).join('/') ?? root;

const lastPart = (name: string): string => hubIdIn(name).replace(/\/+$/, '').split('/').at(-1)!.toLowerCase();

const isCalled = ({ id, root }: ListedModel, name: string): boolean =>
  [id, root ?? id].some((each) => lastPart(each) === lastPart(name));

/** An adapter has the context of its base. */
export function findListed(
  listed: ListedModel[],
  { info, servedAs }: ServedDescription,
): ListedModel | undefined {
  const baseOf = (model: ListedModel): ListedModel => listed.find(({ id }) => id === model.parent) ?? model;
  const isWanted = (model: ListedModel): boolean =>
    isCalled(baseOf(model), info.name) &&
    (info.adapterName === undefined ? !model.parent : !!model.parent && isCalled(model, info.adapterName));
  const found = listed.find((model) => (servedAs === undefined ? isWanted(model) : model.id === servedAs));
  return found && { ...found, max_model_len: baseOf(found).max_model_len };
}

export function notListed(
  url: string,
  listed: ListedModel[],
  { info, servedAs }: ServedDescription,
): UserError {
  const serves = `${url} serves ${listed.map(({ id }) => id).join(', ') || 'nothing'}`;
  if (servedAs !== undefined) return serverFailed(`${serves}, and not ${servedAs}. Check --server-model.`);
  const adapter = info.adapterName;
  const advice =
    adapter === undefined
      ? 'Name its model with --model'
      : `Start vLLM with --enable-lora --lora-modules ${lastPart(adapter)}=PATH`;
  return serverFailed(
    `${serves}, and not ${info.name}${adapter ? ` with the adapter ${adapter}` : ''}. ${advice}, or pass --server-model if it has this one under another name.`,
  );
}
