import type { Backend } from '../../core/model-info.ts';
import { explainFailure } from '../runtimes/failures.ts';
import type { Transformer } from '../transformer.ts';
import type { Job } from './sequence.ts';
import { Lane } from './lane.ts';
import { PrefixCache } from './prefix-cache.ts';

/** Lets messages in. A timer would do so too, but a background tab runs one a second at most. */
function nextTask(): Promise<void> {
  return new Promise((resolve) => {
    if (typeof setImmediate === 'function') return void setImmediate(resolve);
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => {
      port1.close();
      resolve();
    };
    port2.postMessage(null);
  });
}

/** Above this share of the backend's limit, waiting background jobs give up their caches. The rest is room to grow. */
const CROWDED = 3 / 4;

/** Owns every cache, and runs one pass at a time for as long as there are jobs. */
export class Scheduler {
  private readonly prefixes: PrefixCache;
  private readonly lanes: Record<Job['priority'], Lane>;
  private readonly limit: number;
  private readonly budget: number;
  private working: Promise<void> | undefined;
  private stopped: Error | undefined;

  /** Each priority may take half of `budget` bytes, and finished sequences keep what is left. */
  constructor(
    private readonly transformer: Transformer,
    private readonly backend: Backend,
    budget: number,
  ) {
    this.limit = transformer.cacheLimit?.bytes ?? Infinity;
    this.budget = Math.min(budget, this.limit / 2);
    this.prefixes = new PrefixCache(transformer);
    const lane = (): Lane => new Lane(transformer, this.prefixes, this.budget / 2);
    this.lanes = { interactive: lane(), background: lane() };
  }

  submit(job: Job): void {
    this.lanes[job.priority].add(job);
    this.working ??= this.work();
  }

  async dispose(): Promise<void> {
    if (this.stopped) return;
    this.stopped = new DOMException('The model was unloaded.', 'AbortError');
    await this.working;
    this.prefixes.shrinkTo(0);
    await this.transformer.dispose();
  }

  private get runningBytes(): number {
    return this.lanes.interactive.bytes + this.lanes.background.bytes;
  }

  private async work(): Promise<void> {
    const lanes = [this.lanes.interactive, this.lanes.background];
    for (;;) {
      await nextTask();
      let lane: Lane | undefined;
      try {
        for (lane of lanes) lane.sweep();
        lane = lanes.find(({ busy }) => busy);
        if (lane && this.stopped) {
          lane.fail(this.stopped);
          continue;
        }
        // A finished sequence that outgrew the budget stays until the job that follows it has started from it.
        this.prefixes.shrinkTo(this.budget > 0 ? this.limit - this.runningBytes : 0);
        lane?.admit(() => lanes.flatMap(({ running }) => running));
        if (lane === this.lanes.interactive && this.runningBytes > CROWDED * this.limit)
          this.lanes.background.suspend();
        this.prefixes.shrinkTo(this.budget - this.runningBytes);
        if (!lane) break;
        await lane.advance();
      } catch (error) {
        this.prefixes.shrinkTo(0);
        lane?.fail(explainFailure(error, this.backend));
      }
    }
    this.working = undefined;
  }
}
