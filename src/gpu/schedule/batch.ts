import type { KvCache, Transformer } from '../transformer.ts';
import { type Cached, capacityFor, capacityStepAt, type Job } from './sequence.ts';

/** A job that holds a row of a KV cache. */
export interface Running extends Cached {
  sequence: Job;
}

/** The jobs that step together, in the first rows of one KV cache. */
export class Batch {
  readonly members: Running[] = [];
  cache: KvCache | undefined;

  constructor(
    private readonly transformer: Transformer,
    private readonly budget: number,
  ) {}

  /** One row always fits, so that a small budget slows work and never stops it. */
  fits(extraRows: number, tokens = 0): boolean {
    return this.members.length + extraRows <= this.mostRows(this.neededCapacity(tokens));
  }

  /** Whether one row alone takes more than the budget. */
  get isOverBudget(): boolean {
    return this.members.length > 0 && !this.holdsRowOf(0);
  }

  /** Whether the budget holds one row that is long enough for the members, and for these tokens. */
  holdsRowOf(tokens: number): boolean {
    return this.neededCapacity(tokens) * this.transformer.bytesPerToken <= this.budget;
  }

  /** Takes a job with the KV cache that it alone holds, and moves its keys and values into the next row. */
  add(running: Running): void {
    const own = running.cache;
    if (this.members.length === 0) {
      this.discardCache();
      this.cache = own;
    } else {
      this.reserve(this.members.length + 1, running.length + 1);
      this.move(running, this.cache!, this.members.length);
      own.free();
    }
    this.members.push(running);
  }

  remove(running: Running): void {
    const last = this.members.pop()!;
    if (last !== running) {
      this.members[running.row] = last;
      this.move(last, last.cache, running.row);
    }
    if (this.members.length === 0) this.discardCache();
  }

  /** Makes room for one more token in every row. */
  reserve(rows = this.members.length, tokens = 0): void {
    const capacity = this.neededCapacity(tokens);
    const { cache } = this;
    const tooRoomy = cache && cache.capacity > capacity + 2 * capacityStepAt(this.transformer, capacity);
    if (cache && cache.rows >= rows && cache.capacity >= capacity && !tooRoomy) return;
    this.rebuild(
      Math.max(rows, Math.min(2 ** Math.ceil(Math.log2(rows)), this.mostRows(capacity))),
      capacity,
    );
  }

  /** Moves to a fresh KV cache, whose unused slots hold zeros: a masked NaN would still spoil a sum. */
  scrub(): void {
    if (this.cache) this.rebuild(this.cache.rows, this.cache.capacity);
  }

  private rebuild(rows: number, capacity: number): void {
    const cache = this.transformer.allocate(rows, capacity);
    for (const member of this.members) this.move(member, cache, member.row);
    this.discardCache();
    this.cache = cache;
  }

  private move(running: Running, cache: KvCache, row: number): void {
    cache.copyRow(row, running.cache, running.row, running.length);
    Object.assign(running, { cache, row });
  }

  private discardCache(): void {
    this.cache?.free();
    this.cache = undefined;
  }

  private neededCapacity(tokens: number): number {
    return capacityFor(
      this.transformer,
      Math.max(1, tokens, ...this.members.map(({ length }) => length + 1)),
    );
  }

  private mostRows(capacity: number): number {
    const { maxRows, bytesPerToken } = this.transformer;
    return Math.max(1, Math.min(maxRows, Math.floor(this.budget / (capacity * bytesPerToken))));
  }
}
