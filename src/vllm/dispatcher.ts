/** Shares requests among the servers, keeps a stated number in flight, and retries those that fail. */
import { least } from 'd3-array';
import type { Call } from '../core/engine.ts';
import type { UserError } from '../core/errors.ts';
import type { ServerAbility } from '../core/model-info.ts';
import { unlessAborted } from '../core/progress.ts';
import { TransientError, withRetries } from '../io/retry.ts';
import { Overloaded, serverFailed } from './connection.ts';
import type { Replica } from './replica.ts';
import type { ServedModel } from './served-model.ts';
import { Slots } from './slots.ts';

const FIRST_DELAY_MS = 100;
const LONGEST_DELAY_MS = 5000;
const REST_MS = 5000;
const NOTE_EVERY_MS = 60_000;

export interface DispatchOptions {
  /** How many are in flight, over all servers. */
  requests: number;
  /** How long a request that gets nowhere is retried. */
  waitSeconds: number;
  onNote?: (note: string) => void;
}

function delaysWithin(seconds: number): number[] {
  const delays: number[] = [];
  for (let left = 1000 * seconds; left > 0; left -= delays.at(-1)!)
    delays.push(Math.min(left, LONGEST_DELAY_MS, FIRST_DELAY_MS * 2 ** delays.length));
  return delays;
}

/** `onProgress` starts the time for retries afresh. */
export type Work<T> = (model: ServedModel, onProgress: () => void) => Promise<T>;

export class Dispatcher {
  private readonly slots: Slots;
  private readonly delays: number[];
  private notedAt = -Infinity;

  constructor(
    private readonly replicas: readonly Replica[],
    private readonly options: DispatchOptions,
  ) {
    this.slots = new Slots(options.requests);
    this.delays = delaysWithin(options.waitSeconds);
  }

  /** A request keeps its slot while it waits for a retry, so that a busy server gets no new one in its place. */
  async run<T>(call: Call, needs: ServerAbility | undefined, work: Work<T>): Promise<T> {
    const { waitSeconds } = this.options;
    const gaveUp = ({ message }: TransientError): UserError =>
      serverFailed(
        `${message} It did not recover within ${waitSeconds} seconds. Once it is back, run the same again: a job resumes from its log.`,
      );
    let failingSince: number | undefined;
    const attempt = async (resetBackoff: () => void): Promise<T> => {
      const onProgress = (): void => {
        failingSince = undefined;
        resetBackoff();
      };
      try {
        return await this.attempt(call, needs, (model) => work(model, onProgress));
      } catch (error) {
        // An attempt may itself take minutes to time out, which the delays do not count.
        const isLate = performance.now() - (failingSince ??= performance.now()) > 1000 * waitSeconds;
        throw isLate && error instanceof TransientError ? gaveUp(error) : error;
      }
    };
    return this.slots
      .use(call, () => withRetries(attempt, this.delays, call))
      .catch((error: unknown) => Promise.reject(error instanceof TransientError ? gaveUp(error) : error));
  }

  private async attempt<T>(
    { signal }: Call,
    needs: ServerAbility | undefined,
    work: (model: ServedModel) => Promise<T>,
  ): Promise<T> {
    const now = performance.now();
    const awake = this.replicas.filter(({ restsUntil }) => restsUntil <= now);
    const replica =
      least(awake, ({ inFlight }) => inFlight) ?? least(this.replicas, ({ restsUntil }) => restsUntil)!;
    replica.inFlight++;
    try {
      return await work(await unlessAborted(replica.ready(needs), signal));
    } catch (error) {
      if (error instanceof TransientError) this.failed(replica, error);
      throw error;
    } finally {
      replica.inFlight--;
    }
  }

  private failed(replica: Replica, error: TransientError): void {
    const now = performance.now();
    replica.restsUntil = now + (error instanceof Overloaded ? FIRST_DELAY_MS : REST_MS);
    if (!(error instanceof Overloaded)) replica.doubt();
    if (now - this.notedAt < NOTE_EVERY_MS) return;
    this.notedAt = now;
    this.options.onNote?.(`${error.message} Retrying for up to ${this.options.waitSeconds} seconds.`);
  }
}
