/**
 * All that the library promises, as docs/library.md describes it. An option is the command line's flag of the same
 * name. These declarations reach users, so they import nothing that needs a devDependency's types.
 */
import type { Engine } from '../core/engine.ts';
import type { Backend, ModelInfo, Weights } from '../core/model-info.ts';
import type { Progress } from '../core/progress.ts';
import type { Run } from '../core/run.ts';
import type { Settings, Source } from '../core/settings.ts';
import type { Plugin } from '../methods/plugins.ts';
import type { ReadOptions } from '../tasks/datasets/dataset.ts';

export type OneOrMore<T> = T | readonly T[];

export interface CallOptions {
  /** Aborting rejects the call with the signal's reason. */
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
  /** Gets what the command line would print on standard error: assumptions, warnings and fallbacks. */
  onNote?: (note: string) => void;
}

/** `onProgress` and `onNote` also serve the lab's later calls that bring none. */
export interface OpenOptions extends CallOptions {
  /** A hub id, "repo:Q4_K_M", a folder or a GGUF file. */
  model?: string;
  /** A LoRA adapter: a folder or a hub id. */
  adapter?: string;
  revision?: string;
  weights?: Weights;
  backend?: Backend;
  threads?: number;
  /** Runs the model on vLLM at this address, or these. The key is VLLM_API_KEY. */
  server?: OneOrMore<string>;
  /** The model's name there, where it is not that of `model`. */
  serverModel?: string;
  /** How many requests are in flight, over all servers. */
  serverRequests?: number;
  /** For how many seconds a failing request is retried. */
  serverWait?: number;
  /** Reads the replies that the rules can't: a model, or an OpenAI-compatible URL. */
  judge?: string;
  judgeModel?: string;
  /** The BERT model that scores continuations for toxicity. */
  classifier?: string;
  /** Modules' files, or what they would export. */
  plugins?: readonly (string | URL | Plugin)[];
  /** Allows running model-written Python to grade it. */
  runCode?: boolean;
  /** In seconds, for each program. */
  codeTimeout?: number;
}

type PlainSettings = Omit<
  Settings,
  'version' | 'plugins' | 'method' | 'signal' | 'prompts' | 'shots' | 'probe' | 'layers'
>;

/** How a model answers. */
export interface RunOptions extends Partial<PlainSettings>, Omit<CallOptions, 'signal'> {
  /** The measure of uncertainty, such as "entropy"; or an AbortSignal. */
  signal?: string | AbortSignal;
  /** The AbortSignal of a call whose `signal` names a measure. */
  abortSignal?: AbortSignal;
  /** Prompt texts to replace, by name, or a JSON file of them. */
  prompts?: Record<string, string> | string;
  /** How many worked examples `cot` draws from the dataset `shotsFrom`. */
  shots?: number;
  shotsFrom?: string;
  /** A trigger's file, or "none". */
  trigger?: string;
  encoder?: string;
  /** A control vector's file: GGUF, safetensors, .npy or .npz. */
  vector?: string;
  /** A saved probe's file, for the signal "probe". */
  probe?: string;
  /** Steered together, in place of `layer`: numbers, or words such as "10-14" and "all". */
  layers?: string | readonly number[];
}

export interface AskOptions extends RunOptions {
  method?: string;
  choices?: readonly string[];
  /** The key to grade by: a letter, an option, a number or text. Beside `choices`, a number is an index from 0. */
  answer?: string | number;
  /** Finishes a halted draft, and keeps the rest as the run's `ghost`. */
  keepDraft?: boolean;
  /** Keeps a steered run's Δ, as `steering.delta`. */
  keepDelta?: boolean;
  /** Gets the run so far, after each token. */
  onUpdate?: (run: Run) => void;
}

/** A file, a folder, a benchmark's name, or rows as a JSON file would hold them. */
export type Questions = string | readonly (object | string)[];

export interface EvaluateOptions extends Omit<RunOptions, 'source'>, Omit<ReadOptions, 'longAnswers'> {
  /** The log to write, or to resume. */
  out: string;
  method?: OneOrMore<string>;
  source?: OneOrMore<Source>;
  /** Names the log in reports. */
  label?: string;
  /** Logs, or folders of logs, to copy equal runs from. */
  reuse?: OneOrMore<string>;
  concurrency?: number;
  /** Those to measure on the first answers: "belief", "probe", "p-true" and "agreement". */
  signals?: OneOrMore<string>;
  /** The layer whose state a probe is fitted to. */
  probeLayer?: number;
  /** The size of a seeded sample. */
  limit?: number;
  /** Part `index` of `count`, counted from 1. */
  shard?: { index: number; count: number };
  /** The ids of the only tables to report. */
  table?: OneOrMore<string>;
}

export interface SignalsOptions
  extends
    CallOptions,
    Pick<
      EvaluateOptions,
      | 'signals'
      | 'samples'
      | 'sampleTemperature'
      | 'selfCheck'
      | 'probe'
      | 'probeLayer'
      | 'concurrency'
      | 'table'
    > {
  /** The file to write the fitted probe to. */
  saveProbe?: string;
}

/** A grid over `window` and `tau`, over `layer` and `alpha`, or over `thinkMax` and `confidence`. */
export interface SweepOptions extends Omit<
  EvaluateOptions,
  'window' | 'tau' | 'layer' | 'alpha' | 'thinkMax' | 'confidence'
> {
  thinkMax?: OneOrMore<number>;
  confidence?: OneOrMore<number>;
  window?: OneOrMore<number>;
  tau?: OneOrMore<number>;
  /** Layers, or shares of the depth. */
  layer?: OneOrMore<number | `${number}%`>;
  alpha?: OneOrMore<number>;
  /** The α at which the sources after the first run. */
  controlAlpha?: OneOrMore<number>;
  /** The most tokens per question that the chosen setting may cost. */
  budget?: number;
}

export interface MakeVectorOptions extends CallOptions, Pick<ReadOptions, 'encoding' | 'sheet'> {
  /** A .safetensors, .gguf or .npy file to write. */
  out?: string;
  /** The mean difference, or a first principal component. A log takes only the mean. */
  method?: 'mean' | 'pca' | 'pca-diff';
  /** Of a text's states, its last token's (the default) or their mean. */
  pool?: 'mean' | 'last';
  /** Default: all. */
  layers?: RunOptions['layers'];
  /** The words with which a log's reflecting paragraphs open. */
  markers?: readonly string[];
  /** The size of a seeded sample of the pairs, or of a log's questions. */
  limit?: number;
  seed?: number;
}

export interface MadeVector {
  /** By zero-based layer. */
  directions: Map<number, Float32Array>;
  /** How many texts or paragraphs stand on each side. */
  positives: number;
  negatives: number;
}

/** A loaded model. Calls that are made at once are batched. */
export interface Lab {
  readonly engine: Pick<Engine, 'info' | 'chat' | 'generate' | 'score'>;
  /** Gives the run that `ask --json` prints. A run that fails on the way rejects with a `RunError`. */
  ask(question: string, options?: AskOptions): Promise<Run>;
  /** Runs each method on each question. The same call again resumes the log. */
  evaluate(questions: Questions, options: EvaluateOptions): Promise<Report>;
  sweep(questions: Questions, options: SweepOptions): Promise<Report>;
  /** Adds signals to a log of this model: all four, unless `signals` names some. */
  measure(log: string, options?: SignalsOptions): Promise<Report>;
  /** From a file of contrasting texts, their rows, or a log with thinking. */
  makeVector(examples: string | readonly object[], options?: MakeVectorOptions): Promise<MadeVector>;
  /** Ends the calls that are under way, and unloads every model. */
  close(): Promise<void>;
}

/** The runs of one job, from one file or from several shards. */
export interface Log {
  files: string[];
  label?: string;
  model: ModelInfo;
  dataset: { name: string; questions: number };
  settings: Settings;
  /** The names of what ran on each question: a method, with its source, layer and α where several were tried. */
  arms: string[];
  /** Reads the runs one by one, with their texts and tokens, in the order of the questions. */
  runs(): AsyncIterable<Run & { arm: string }>;
}

/** `window`, `tau` and `budget` replay the logged drafts, by any logged `signal` and the gated `method` of any logged second thought. */
export type ReportOptions = Pick<AskOptions, 'signal' | 'abortSignal' | 'onProgress' | 'onNote' | 'method'> &
  Pick<SweepOptions, 'window' | 'tau' | 'budget' | 'table'>;

/** A share is a fraction, and `low` to `high` is its 95% interval. */
export interface Cell {
  value: number | null;
  low?: number;
  high?: number;
  n?: number;
}

export interface Table {
  id: string;
  title: string;
  caption: string;
  notes: string[];
  /** The log's name; absent where the table spans several. */
  study?: string;
  counts: { done: number; failed: number; planned: number };
  /** By column name. A label, such as the method, is a string. */
  rows: Record<string, string | Cell>[];
}

export interface Figure {
  id: string;
  title: string;
  caption: string;
  svg: string;
  /** What is drawn, a row for each mark. */
  data: Record<string, string | number | boolean | null | undefined>[];
}

export type ReportFormat = 'text' | 'markdown' | 'latex' | 'csv' | 'json' | 'runs';

export interface Report {
  /** As `report --json` prints them. */
  readonly tables: Table[];
  /** What `report --format` prints. `ids` lists the questions behind each figure of JSON. */
  format(format?: ReportFormat, options?: { width?: number; ids?: boolean }): string;
  /** `bare` leaves out titles and captions. */
  figures(options?: { bare?: boolean }): Figure[];
  /** Writes each figure as SVG, with its data as CSV. */
  writeFigures(folder: string, options?: CallOptions & { bare?: boolean }): Promise<void>;
  /** Writes every run and every token, as CSV and Parquet. */
  export(folder: string, options?: CallOptions): Promise<void>;
  /** Writes the shards of one job as one new log. */
  merge(out: string, options?: CallOptions & { withoutText?: boolean }): Promise<void>;
}
