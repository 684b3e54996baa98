import type { Slab, Transformer } from '../transformer.ts';
import type { Job } from './job.ts';
import { type Cached, capacityFor } from './sequence.ts';

/** A job that holds a cache. */
export interface Running extends Cached {
  sequence: Job;
}

/** The jobs that step together, in the first rows of one slab. */
export class Batch {
  readonly members: Running[] = [];
  slab: Slab | undefined;

  constructor(
    private readonly transformer: Transformer,
    private readonly budget: number,
  ) {}

  /** One row always fits, so that a small budget slows work and never stops it. */
  fits(extraRows: number, tokens = 0): boolean {
    return this.members.length + extraRows <= this.mostRows(this.neededCapacity(tokens));
  }

  /** Moves a job's cache into the next row. The caller frees the slab that it came from. */
  add(running: Running): void {
    this.reserve(this.members.length + 1, running.length + 1);
    this.move(running, this.slab!, this.members.length);
    this.members.push(running);
  }

  remove(running: Running): void {
    const last = this.members.pop()!;
    if (last !== running) {
      this.members[running.row] = last;
      this.move(last, last.slab, running.row);
    }
    if (this.members.length === 0) this.discardSlab();
  }

  /** Makes room for one more token in every row. */
  reserve(rows = this.members.length, tokens = 0): void {
    const capacity = this.neededCapacity(tokens);
    const { slab } = this;
    const tooRoomy = slab && slab.capacity > capacity + 2 * this.transformer.capacityStep;
    if (slab && slab.rows >= rows && slab.capacity >= capacity && !tooRoomy) return;
    this.rebuild(
      Math.max(rows, Math.min(2 ** Math.ceil(Math.log2(rows)), this.mostRows(capacity))),
      capacity,
    );
  }

  /** Leaves behind whatever unused slots hold: a masked NaN would still spoil a sum. */
  scrub(): void {
    if (this.slab) this.rebuild(this.slab.rows, this.slab.capacity);
  }

  private rebuild(rows: number, capacity: number): void {
    const slab = this.transformer.allocate(rows, capacity);
    for (const member of this.members) this.move(member, slab, member.row);
    this.discardSlab();
    this.slab = slab;
  }

  private move(running: Running, slab: Slab, row: number): void {
    slab.copyRow(row, running.slab, running.row, running.length);
    Object.assign(running, { slab, row });
  }

  private discardSlab(): void {
    this.slab?.free();
    this.slab = undefined;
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
