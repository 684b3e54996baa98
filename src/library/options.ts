/** Checks what a script passes, as the flags' parsers check what a user types. */
import { z } from 'zod';
import { UserError } from '../core/errors.ts';
import { MAX_CONCURRENCY } from '../core/job.ts';
import { BACKENDS, WEIGHTS } from '../core/model-info.ts';
import { promptsSchema, settingsSchema } from '../core/settings.ts';
import { validate } from '../core/validate.ts';
import { definedIn, isRecord } from '../core/values.ts';
import { MAX_CODE_SECONDS } from '../grading/code/runner.ts';
import { expandHome } from '../io/node-paths.ts';
import { MAX_THREAD_COUNT } from '../lab/node-models.ts';
import { MAX_REQUESTS, MAX_WAIT_SECONDS } from '../lab/server-options.ts';
import { FORMATS } from '../report/export.ts';
import { TABLES } from '../report/table.ts';
import { DIRECTION_METHODS } from '../steering/make/direction.ts';
import { ANSWER_FORMS, DECIMAL_MARKS, READABLE_KINDS } from '../tasks/datasets/dataset.ts';
import type { CallOptions, OneOrMore, ReportFormat, RunOptions } from './types.ts';

type Shape = Record<string, z.ZodType>;

const text = z.string().min(1);
const count = z.int().positive();
const callback = z.custom((value) => typeof value === 'function', 'expected a function');
const abortSignal = z.instanceof(AbortSignal);
const oneOrMore = (item: z.ZodType): z.ZodType =>
  z.preprocess((given) => (Array.isArray(given) ? given : [given]), z.array(item).min(1));
const isShare = (given: string): boolean =>
  /^(\d+\.?\d*|\.\d+)(e-\d+)?%$/.test(given) && parseFloat(given) < 100;

const CALL = { signal: abortSignal, onProgress: callback, onNote: callback };
const SETTINGS = settingsSchema.omit({ version: true, plugins: true }).shape;
/** `resolveSettings` checks the names of methods, signals and gradings. */
const RUN = {
  ...SETTINGS,
  ...CALL,
  signal: z.union([text, abortSignal], 'expected the name of a measure, or an AbortSignal'),
  abortSignal,
  prompts: z.union([text, promptsSchema], 'expected a file, or texts by name'),
  shots: z.int().nonnegative(),
  shotsFrom: text,
  prefill: z.string(),
  trigger: text,
  encoder: text,
  vector: text,
  probe: text,
  layers: z.union([text, z.array(SETTINGS.layer).min(1)], 'expected layers, or words such as "10-14"'),
};
const REPLAY = { window: oneOrMore(count), tau: oneOrMore(z.number()), budget: z.number().positive() };
const table = oneOrMore(z.enum(TABLES));
const column = z.union([z.string(), z.array(z.string())]);
const MEASURE = {
  signals: oneOrMore(text),
  probeLayer: z.int().nonnegative(),
  concurrency: count.max(MAX_CONCURRENCY),
  table,
};
const EVALUATE = {
  ...RUN,
  ...MEASURE,
  out: text,
  method: oneOrMore(text),
  source: oneOrMore(SETTINGS.source),
  label: z.string(),
  reuse: z.union([text, z.array(text)], 'expected a path, or a list of them'),
  limit: count,
  shard: z
    .strictObject({ index: count, count })
    .refine((shard) => shard.index <= shard.count, 'index is over count'),
  columns: z
    .strictObject({
      question: column,
      choices: z.array(z.string()),
      wrong: z.array(z.string()),
      answer: z.string(),
      id: z.string(),
      aliases: z.string(),
      solution: z.string(),
    })
    .partial(),
  answerAs: z.enum(ANSWER_FORMS),
  decimal: z.enum(DECIMAL_MARKS),
  kind: z.enum(READABLE_KINDS),
  header: z.boolean(),
  encoding: z.string(),
  sheet: z.string(),
  skipBadRows: z.boolean(),
};

/** The options of each function. */
const OPTIONS = {
  open: {
    model: text,
    adapter: text,
    revision: text,
    weights: z.enum(WEIGHTS),
    backend: z.enum(BACKENDS),
    threads: count.max(MAX_THREAD_COUNT),
    server: oneOrMore(text),
    serverModel: text,
    serverRequests: count.max(MAX_REQUESTS),
    serverWait: z.number().nonnegative().max(MAX_WAIT_SECONDS),
    judge: text,
    judgeModel: text,
    classifier: text,
    plugins: z.array(z.union([text, z.instanceof(URL), z.looseObject({})], 'expected a file, or a plug-in')),
    runCode: z.boolean(),
    codeTimeout: z.number().positive().max(MAX_CODE_SECONDS),
    ...CALL,
  },
  ask: {
    ...RUN,
    choices: z.array(z.string()),
    answer: z.union([z.string(), z.number()], 'expected a string or a number'),
    keepDraft: z.boolean(),
    keepDelta: z.boolean(),
    onUpdate: callback,
  },
  evaluate: EVALUATE,
  sweep: {
    ...EVALUATE,
    ...REPLAY,
    layer: oneOrMore(z.union([SETTINGS.layer, z.string().refine(isShare, 'expected a share such as "50%"')])),
    alpha: oneOrMore(z.number()),
    controlAlpha: oneOrMore(z.number()),
    thinkMax: oneOrMore(SETTINGS.thinkMax.unwrap()),
    confidence: oneOrMore(SETTINGS.confidence.unwrap()),
  },
  measure: {
    ...MEASURE,
    ...settingsSchema.pick({ samples: true, sampleTemperature: true, selfCheck: true }).shape,
    probe: text,
    saveProbe: text,
    ...CALL,
  },
  makeVector: {
    out: text,
    method: z.enum(DIRECTION_METHODS),
    pool: SETTINGS.pool,
    layers: RUN.layers,
    markers: z.array(z.string().trim().min(1)).min(1),
    limit: count,
    seed: SETTINGS.seed,
    encoding: text,
    sheet: text,
    ...CALL,
  },
  readLogs: CALL,
  report: { ...REPLAY, table, method: text, ...CALL, signal: RUN.signal, abortSignal },
  format: { width: count, ids: z.boolean() },
  figures: { bare: z.boolean() },
  writeFigures: { bare: z.boolean(), ...CALL },
  export: CALL,
  merge: { withoutText: z.boolean(), ...CALL },
} satisfies Record<string, Shape>;

type Call = keyof typeof OPTIONS;

/** A misspelt option is refused, since ignoring it would give a wrong result in silence. */
export function checkOptions(call: Call, given: unknown): void {
  const shape: Shape = OPTIONS[call];
  const unknown = isRecord(given)
    ? Object.keys(given).find((name) => !Object.hasOwn(shape, name))
    : undefined;
  if (unknown !== undefined) {
    const names = Object.keys(shape).sort().join(', ');
    throw new UserError('bad-input', `${call}() has no option "${unknown}". It has ${names}.`);
  }
  validate(z.object(shape).partial(), given, `An option of ${call}()`);
}

/** Of a command's flags, those that are options of `call`. */
export function optionsFor<T extends object>(call: Call, flags: T): T {
  return Object.fromEntries(Object.entries(flags).filter(([name]) => name in OPTIONS[call])) as T;
}

export const listOrNone = <T>(given?: OneOrMore<T>): T[] | undefined =>
  given === undefined ? undefined : ([given].flat() as T[]);

/** `what` names the argument in an error. */
export const pathIn = (given: unknown, what: string): string => expandHome(validate(text, given, what));

export const checkedFormat = (given: unknown): ReportFormat =>
  validate(z.enum([...FORMATS, 'runs']), given, 'The format');

/** What a call asks for, without how it is watched. */
export type Given<T> = Omit<T, keyof CallOptions | 'abortSignal'> & { signal?: string };

const FILE_SETTINGS = ['prompts', 'shotsFrom', 'trigger', 'encoder', 'vector', 'probe'];

/** Parts how a call is watched from what it asks for. `signal` is a setting unless it is an AbortSignal. */
export function splitOptions<T extends Pick<RunOptions, 'signal' | 'abortSignal' | 'onProgress' | 'onNote'>>({
  signal,
  abortSignal,
  onProgress,
  onNote,
  ...rest
}: T): { call: CallOptions; given: Given<T> } {
  const signals = [signal, abortSignal].filter((each) => each instanceof AbortSignal);
  const files = Object.entries(rest).flatMap(([name, value]) =>
    FILE_SETTINGS.includes(name) && typeof value === 'string' ? [[name, expandHome(value)]] : [],
  );
  return {
    call: definedIn({ signal: AbortSignal.any(signals), onProgress, onNote }),
    given: { ...rest, ...Object.fromEntries(files), signal: typeof signal === 'string' ? signal : undefined },
  };
}
