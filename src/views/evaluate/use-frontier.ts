import { useEffect, useMemo, useState } from 'react';
import { sleep } from '../../io/sleep.ts';
import type { Analysis } from '../../report/report.ts';
import { frontier, type Frontier } from '../../report/thresholds.ts';
import { peakOf } from '../../utd/replay.ts';

const SLICE_MILLISECONDS = 10;

/** Peaks are remembered, and finding them is the only part of a frontier that grows with w. */
async function findPeaks({ study }: Analysis, window: number, signal: AbortSignal): Promise<void> {
  let restedAt = -Infinity;
  for (const draft of study.drafts.values()) {
    if (performance.now() - restedAt > SLICE_MILLISECONDS) {
      await sleep(0, signal);
      restedAt = performance.now();
    }
    peakOf(draft, window);
  }
}

/** The frontier at `window`. After a move of w the last one stays while the next is computed, in short tasks. */
export function useFrontier(analysis: Analysis, window: number, logged: number | undefined): Frontier {
  const taus = useMemo(
    () => [...(analysis.thresholds?.taus ?? []), ...(logged === undefined ? [] : [logged])],
    [analysis, logged],
  );
  const [ready, setReady] = useState<{ window: number; taus?: number[]; curve?: Frontier }>({ window });
  useEffect(() => {
    if (window === ready.window) return;
    const moved = new AbortController();
    const { signal } = moved;
    void findPeaks(analysis, window, signal)
      .then(() => sleep(0, signal))
      .then(
        () => setReady({ window, taus, curve: frontier(analysis, window, taus) }),
        () => {},
      );
    return () => moved.abort();
  }, [analysis, taus, window, ready.window]);
  // A new analysis brings new `taus`.
  return useMemo(
    () => (ready.taus === taus ? ready.curve! : frontier(analysis, ready.window, taus)),
    [analysis, taus, ready],
  );
}
