import type { Browser, Page } from '@playwright/test';

interface TraceEvent {
  name: string;
  pid: number;
  tid: number;
  /** Microseconds on a core, which other programs do not inflate. */
  tdur?: number;
  args: { name?: string };
}

/** Prints what the page's main thread spends on some work: a drag or a scroll of so many `moves`, or a stream. */
export async function printTaskTimes(
  browser: Browser,
  page: Page,
  moves: number | undefined,
  work: () => Promise<void>,
): Promise<void> {
  await browser.startTracing(page, { categories: ['toplevel'] });
  await work();
  const events = (JSON.parse(String(await browser.stopTracing())) as { traceEvents: TraceEvent[] })
    .traceEvents;
  const mains = new Set(
    events.filter(({ args }) => args.name === 'CrRendererMain').map(({ pid, tid }) => `${pid}:${tid}`),
  );
  const tasks = events
    .filter(({ name, pid, tid }) => name.endsWith('::RunTask') && mains.has(`${pid}:${tid}`))
    .map(({ tdur = 0 }) => tdur / 1000)
    .sort((a, b) => b - a);
  if (moves === undefined) {
    const longest = tasks.slice(0, 5).map((task) => task.toFixed(1));
    return console.log(`longest tasks: ${longest.join(', ')} ms`);
  }
  const total = tasks.reduce((sum, task) => sum + task, 0);
  console.log(`${(total / moves).toFixed(1)} ms a move`);
  console.log(
    `${moves} longest tasks: median ${tasks[moves >> 1]!.toFixed(1)} ms, longest ${tasks[0]!.toFixed(1)} ms`,
  );
}
