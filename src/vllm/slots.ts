import type { Call } from '../core/engine.ts';

/** Limits how much work runs at once. Interactive calls get the next free slot, and an aborted one leaves the queue. */
export class Slots {
  private readonly waiting = { interactive: new Set<() => void>(), background: new Set<() => void>() };

  constructor(private free: number) {}

  async use<T>(call: Call, work: () => Promise<T>): Promise<T> {
    await this.acquire(call);
    try {
      return await work();
    } finally {
      this.release();
    }
  }

  private async acquire({ priority = 'interactive', signal }: Call): Promise<void> {
    signal?.throwIfAborted();
    if (this.free > 0) return void this.free--;
    const queue = this.waiting[priority];
    return new Promise((resolve, reject) => {
      const settle = (): void => {
        queue.delete(settle);
        signal?.removeEventListener('abort', settle);
        if (signal?.aborted) reject(signal.reason);
        else resolve();
      };
      queue.add(settle);
      signal?.addEventListener('abort', settle);
    });
  }

  private release(): void {
    const { interactive, background } = this.waiting;
    const [next] = interactive.size > 0 ? interactive : background;
    if (next) next();
    else this.free++;
  }
}
