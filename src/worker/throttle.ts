/** Passes on the first value at once, then at most the latest one per interval. */
export function throttle<T>(send: (value: T) => void, milliseconds: number): (value: T) => void {
  let resting = false;
  let waiting: { value: T } | undefined;
  const pass = (value: T): void => {
    if (resting) {
      waiting = { value };
      return;
    }
    send(value);
    resting = true;
    setTimeout(() => {
      const next = waiting;
      resting = false;
      waiting = undefined;
      if (next) pass(next.value);
    }, milliseconds);
  };
  return pass;
}
