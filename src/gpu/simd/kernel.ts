import type { Body } from './body.ts';
import { type Code, drop, int, shared } from './instructions.ts';

/** Where the threads meet, as byte addresses. What several threads write has a cache line to itself. */
export const CONTROL = {
  unclaimed: 0,
  unfinished: 64,
  sleepers: 128,
  closed: 132,
  kernel: 192,
  items: 196,
  itemsPerShare: 200,
  shares: 204,
  parameters: 208,
  end: 320,
};

/** An idle thread spins for about half a millisecond, which spans the gaps within a pass and between two steps. */
const SPINS_BEFORE_SLEEP = 500_000;

/** Work that falls into independent items. Its parameters are addresses and counts. */
export interface Kernel<Name extends string = string> {
  parameters: readonly Name[];
  write(body: Body): void;
}

export function kernel<const Name extends string>(
  parameters: readonly Name[],
  write: (body: Body, item: Code, values: Record<Name, Code>) => void,
): Kernel<Name> {
  return {
    parameters,
    write(body) {
      const values = parameters.map((name, i) => [name, body.int(int.load(CONTROL.parameters + 4 * i))]);
      body.count(body.from, body.to, 1, (item) => write(body, item, Object.fromEntries(values)));
    },
  };
}

/** Threads claim shares as they come free, so that one which the system has paused holds up little. */
function takeShares(body: Body): void {
  body.repeat(() => {
    const unclaimed = body.int(shared.load(CONTROL.unclaimed));
    body.if(unclaimed, () => {
      const before = shared.swapIfEqual(CONTROL.unclaimed, unclaimed, int.sub(unclaimed, 1));
      body.if(int.equal(before, unclaimed), () => {
        const size = body.int(int.load(CONTROL.itemsPerShare));
        const from = body.int(int.mul(int.sub(int.load(CONTROL.shares), unclaimed), size));
        const to = int.min(int.add(from, size), int.load(CONTROL.items));
        body.do(shared.runKernel(from, to, int.load(CONTROL.kernel)));
        body.do(drop(shared.add(CONTROL.unfinished, -1)));
      });
    });
    return unclaimed;
  });
}

/** Runs items on the calling thread. */
export function alone(body: Body): void {
  body.do(shared.runKernel(body.from, body.to, body.kernel));
}

/** The calling thread's part: returns once every item is done. */
export function lead(body: Body): void {
  takeShares(body);
  body.repeat(() => shared.load(CONTROL.unfinished));
}

/** Another thread's part: returns once the machine is closed. */
export function follow(body: Body): void {
  body.repeat(() => {
    takeShares(body);
    const spins = body.int(SPINS_BEFORE_SLEEP);
    body.repeat(() => {
      spins.set(int.sub(spins, 1));
      return int.and(int.isZero(shared.load(CONTROL.unclaimed)), int.below(0, spins));
    });
    body.if(int.isZero(spins), () => {
      body.do(drop(shared.add(CONTROL.sleepers, 1)));
      body.if(int.isZero(shared.load(CONTROL.closed)), () =>
        body.do(drop(shared.sleepWhile(CONTROL.unclaimed, 0))),
      );
      body.do(drop(shared.add(CONTROL.sleepers, -1)));
    });
    return int.isZero(shared.load(CONTROL.closed));
  });
}
