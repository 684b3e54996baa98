let lastTurn: Promise<unknown> = Promise.resolve();

/** A stopped job keeps its log's lock until its runs have settled, so the next one waits for that. */
export function inTurn<T>(work: () => Promise<T>): Promise<T> {
  const turn = lastTurn.then(work);
  lastTurn = turn.catch(() => undefined);
  return turn;
}
