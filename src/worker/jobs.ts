import type { JobContext } from './job.ts';

/**
 * Everything that the page can ask of the worker. A job is a function `(input, context)` in `jobs/`,
 * loaded when it is first called. Its input, updates and result must survive a structured clone.
 */
export const JOBS = {
  size: async () => (await import('./jobs/model.ts')).size,
  load: async () => (await import('./jobs/model.ts')).load,
  ask: async () => (await import('./jobs/ask.ts')).ask,
  findCalibration: async () => (await import('./jobs/ask.ts')).findCalibration,
  calibrate: async () => (await import('./jobs/ask.ts')).calibrate,
  vector: async () => (await import('./jobs/ask.ts')).vector,
  pace: async () => (await import('./jobs/timing.ts')).pace,
  bench: async () => (await import('./jobs/timing.ts')).bench,
  recognise: async () => (await import('./jobs/recognise.ts')).recognise,
  listPairs: async () => (await import('./jobs/pairs.ts')).listPairs,
  makePairs: async () => (await import('./jobs/pairs.ts')).makePairs,
  importPairs: async () => (await import('./jobs/pairs.ts')).importPairs,
  exportPairs: async () => (await import('./jobs/pairs.ts')).exportPairs,
  removePairs: async () => (await import('./jobs/pairs.ts')).removePairs,
  encoderSize: async () => (await import('./jobs/fit.ts')).encoderSize,
  fit: async () => (await import('./jobs/fit.ts')).fit,
  traceSummary: async () => (await import('./jobs/traces.ts')).traceSummary,
  tracePage: async () => (await import('./jobs/traces.ts')).tracePage,
  traceSample: async () => (await import('./jobs/traces.ts')).traceSample,
  holdsAnyTrace: async () => (await import('./jobs/traces.ts')).holdsAnyTrace,
  delta: async () => (await import('./jobs/ask.ts')).delta,
  exportVector: async () => (await import('./jobs/ask.ts')).exportVector,
  listTriggers: async () => (await import('./jobs/triggers.ts')).listTriggers,
  importTrigger: async () => (await import('./jobs/triggers.ts')).importTrigger,
  exportTrigger: async () => (await import('./jobs/triggers.ts')).exportTrigger,
  removeTrigger: async () => (await import('./jobs/triggers.ts')).removeTrigger,
  triggerEncoderSize: async () => (await import('./jobs/triggers.ts')).triggerEncoderSize,
  loadTriggerEncoder: async () => (await import('./jobs/triggers.ts')).loadTriggerEncoder,
  hashFile: async () => (await import('./jobs/dataset.ts')).hashFile,
  dataset: async () => (await import('./jobs/dataset.ts')).dataset,
  benchmarkSize: async () => (await import('./jobs/dataset.ts')).benchmarkSize,
  evaluate: async () => (await import('./jobs/evaluate.ts')).evaluate,
  evaluationEnded: async () => (await import('./jobs/evaluate.ts')).evaluationEnded,
  classifierSize: async () => (await import('./jobs/evaluate.ts')).classifierSize,
  listLogs: async () => (await import('./jobs/logs.ts')).listLogs,
  openLog: async () => (await import('./jobs/logs.ts')).openLog,
  fetchLog: async () => (await import('./jobs/logs.ts')).fetchLog,
  importLogs: async () => (await import('./jobs/logs.ts')).importLogs,
  exportLog: async () => (await import('./jobs/logs.ts')).exportLog,
  exportTidyTable: async () => (await import('./jobs/logs.ts')).exportTidyTable,
  renameLog: async () => (await import('./jobs/logs.ts')).renameLog,
  removeLog: async () => (await import('./jobs/logs.ts')).removeLog,
  readRuns: async () => (await import('./jobs/logs.ts')).readRuns,
  regrade: async () => (await import('./jobs/regrade.ts')).regrade,
  companionJudgeName: async () => (await import('./jobs/regrade.ts')).companionJudgeName,
  listCases: async () => (await import('./jobs/cases.ts')).listCases,
  changeCases: async () => (await import('./jobs/cases.ts')).changeCases,
  removeCase: async () => (await import('./jobs/cases.ts')).removeCase,
  importCases: async () => (await import('./jobs/cases.ts')).importCases,
  mineLogs: async () => (await import('./jobs/cases.ts')).mineLogs,
  listDownloads: async () => (await import('./jobs/storage.ts')).storedDownloads,
  listStored: async () => (await import('./jobs/storage.ts')).listStored,
  removeStored: async () => (await import('./jobs/storage.ts')).removeStored,
  restoreDeleted: async () => (await import('./jobs/storage.ts')).restoreDeleted,
  emptyBins: async () => (await import('./jobs/storage.ts')).emptyBins,
  exportData: async () => (await import('./jobs/storage.ts')).exportData,
  importData: async () => (await import('./jobs/storage.ts')).importData,
};

export type JobName = keyof typeof JOBS;
type JobOf<Name extends JobName> = Awaited<ReturnType<(typeof JOBS)[Name]>>;
export type JobInput<Name extends JobName> = Parameters<JobOf<Name>>[0];
export type JobResult<Name extends JobName> = Awaited<ReturnType<JobOf<Name>>>;
export type JobUpdate<Name extends JobName> =
  Parameters<JobOf<Name>> extends [unknown, JobContext<infer Update>] ? Update : never;
