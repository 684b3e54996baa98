export interface Progress {
  /** What is under way, for people: "Downloading model.safetensors". */
  label: string;
  unit: 'bytes' | 'items';
  done: number;
  /** 0 where the amount is unknown. */
  total: number;
}

/** How a caller watches and stops a long task. */
export interface Watch {
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}

export interface Pace {
  perSecond: number;
  secondsLeft: number;
}

/** Returns a function that estimates speed and time left from the reports so far under one label. */
export function paceMeter(now: () => number = Date.now): (progress: Progress) => Pace | undefined {
  const MIN_SECONDS = 0.5;
  // Counting from the first report keeps resumed work out of the speed.
  let first: { label: string; done: number; time: number } | undefined;
  return ({ label, done, total }) => {
    if (first?.label !== label || done < first.done) first = { label, done, time: now() };
    const seconds = (now() - first.time) / 1000;
    if (seconds < MIN_SECONDS || done === first.done || total === 0) return undefined;
    const perSecond = (done - first.done) / seconds;
    return { perSecond, secondsLeft: (total - done) / perSecond };
  };
}

export function formatBytes(bytes: number): string {
  if (bytes >= 999.5e6) return `${(bytes / 1e9).toFixed(1)} GB`;
  if (bytes >= 999.5e3) return `${Math.round(bytes / 1e6)} MB`;
  return bytes >= 1e3 ? `${Math.round(bytes / 1e3)} kB` : `${Math.round(bytes)} B`;
}

export function formatDuration(seconds: number): string {
  if (seconds < 90) return `${Math.ceil(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

/** "120 MB of 724 MB · 31 MB/s · 20 s left". */
export function describeProgress({ unit, done, total }: Progress, pace?: Pace): string {
  if (total === 0) return '';
  const amount = unit === 'bytes' ? formatBytes : String;
  const parts = [`${amount(done)} of ${amount(total)}`];
  if (pace && unit === 'bytes') parts.push(`${formatBytes(pace.perSecond)}/s`);
  if (pace && done < total) parts.push(`${formatDuration(pace.secondsLeft)} left`);
  return parts.join(' · ');
}

/** Rejects as soon as `signal` aborts. `work` itself goes on, since other callers may be waiting for it. */
export function unlessAborted<T>(work: Promise<T>, signal?: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal?.reason);
    if (signal?.aborted) abort();
    signal?.addEventListener('abort', abort);
    work.then(resolve, reject).finally(() => signal?.removeEventListener('abort', abort));
  });
}
