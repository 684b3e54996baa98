import type { JobContext } from './job.ts';

/**
 * Everything that the page can ask of the worker. A job is a function `(input, context)` in `jobs/`,
 * loaded when it is first called. Its input, updates and result must survive a structured clone.
 */
export const JOBS = {
  size: async () => (await import('./jobs/size.ts')).size,
  load: async () => (await import('./jobs/load.ts')).load,
  ask: async () => (await import('./jobs/ask.ts')).ask,
  findCalibration: async () => (await import('./jobs/calibration.ts')).findCalibration,
  calibrate: async () => (await import('./jobs/calibration.ts')).calibrate,
  vector: async () => (await import('./jobs/vector.ts')).vector,
};

export type JobName = keyof typeof JOBS;
type JobOf<Name extends JobName> = Awaited<ReturnType<(typeof JOBS)[Name]>>;
export type JobInput<Name extends JobName> = Parameters<JobOf<Name>>[0];
export type JobResult<Name extends JobName> = Awaited<ReturnType<JobOf<Name>>>;
export type JobUpdate<Name extends JobName> =
  Parameters<JobOf<Name>> extends [unknown, JobContext<infer Update>] ? Update : never;
