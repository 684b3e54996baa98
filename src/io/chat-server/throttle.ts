/** Sends fewer requests at once to a server that is too slow for them all, since a retry would only time out again. */
import { Semaphore } from 'es-toolkit/promise/semaphore';

/** A server that sends any reply within this share of the time limit is not overloaded, but has lost a request. */
const QUICK_SHARE = 0.25;

export class TimedOut extends Error {}

export type Throttle = <T>(send: () => Promise<T>) => Promise<T>;

/** Each round of requests that ends in `TimedOut` halves the number in flight, for good. */
export function throttle(timeoutMs: number, onLowered: (most: number) => void): Throttle {
  let slots: Semaphore | undefined;
  let inFlight = 0;
  let quickReplies = 0;

  return async function run<T>(send: () => Promise<T>): Promise<T> {
    const held = slots;
    await held?.acquire();
    if (held !== slots) {
      held?.release();
      return run(send);
    }
    const [start, quickBefore] = [Date.now(), quickReplies];
    inFlight++;
    try {
      const reply = await send();
      if (Date.now() - start < timeoutMs * QUICK_SHARE) quickReplies++;
      return reply;
    } catch (error) {
      if (error instanceof TimedOut && held === slots && quickReplies === quickBefore && inFlight > 1) {
        slots = new Semaphore(Math.floor(Math.min(inFlight, held?.capacity ?? Infinity) / 2) || 1);
        onLowered(slots.capacity);
      }
      throw error;
    } finally {
      inFlight--;
      held?.release();
    }
  };
}
