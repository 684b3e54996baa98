/** One server of a job, and what it was proved to do. */
import type { Chat } from '../core/chat.ts';
import type { ServerAbility } from '../core/model-info.ts';
import { type Connection, serverFailed } from './connection.ts';
import type { ServedDescription } from './description.ts';
import { findListed, listModels, notListed } from './listing.ts';
import { proveBasics, proveLens } from './proofs.ts';
import { type ListedModel, ROUTES, versionSchema } from './protocol.ts';
import { ServedModel } from './served-model.ts';

/** Less than vLLM takes to start, so a server that was heard from within this time is the one that was proved. */
const SILENCE_MS = 10_000;

export interface Proved {
  model: ServedModel;
  listed: ListedModel;
  version: string;
  /** Why it lacks each ability that it does. */
  lacks: Partial<Record<ServerAbility, string>>;
}

export async function prove(
  connection: Connection,
  description: ServedDescription,
  chat: Chat,
  signal?: AbortSignal,
): Promise<Proved> {
  const models = await listModels(connection, signal);
  const listed = findListed(models, description);
  if (!listed) throw notListed(connection.url, models, description);
  const { version } = await connection.request(ROUTES.version, versionSchema, undefined, signal);
  const model = new ServedModel(connection, listed.id, description.info);
  const subject = { model, description, chat, signal };
  await proveBasics(subject);
  return { model, listed, version, lacks: await proveLens(subject) };
}

export class Replica {
  inFlight = 0;
  /** After a failure the other servers are preferred until this time. */
  restsUntil = 0;
  private isDoubted = false;
  private proving?: Promise<void>;

  constructor(
    private proved: Proved,
    private readonly proveAgain: () => Promise<Proved>,
  ) {}

  /** It may come back as another model, or without its plug-in. */
  doubt(): void {
    this.isDoubted = true;
  }

  /** Proves the server again where it may have restarted. */
  async ready(needs?: ServerAbility): Promise<ServedModel> {
    const { url, heardAt } = this.proved.model.connection;
    // A server without the plug-in would ignore its arguments in silence.
    if (needs && performance.now() - heardAt > SILENCE_MS) this.doubt();
    if (this.isDoubted) await (this.proving ??= this.renew().finally(() => (this.proving = undefined)));
    const lacking = needs && this.proved.lacks[needs];
    if (lacking) throw serverFailed(`${url} has changed since it was checked. ${lacking}`);
    return this.proved.model;
  }

  private async renew(): Promise<void> {
    const [before, now] = [this.proved, await this.proveAgain()];
    const [was, is] = [before, now].map(
      ({ listed, version }) => `${listed.root ?? listed.id} on vLLM ${version}`,
    );
    if (was !== is) throw serverFailed(`${now.model.connection.url} ran ${was}, and now runs ${is}.`);
    this.proved = now;
    this.isDoubted = false;
  }
}
