/** Logs as tidy tables for a notebook: a row for each run, and a row for each token. docs/formats.md lists the columns. */
import { max, mean, sum } from 'd3-array';
import { letteredChoice, type Question } from '../core/question.ts';
import { finalPhaseOf, type Grade, signalIn, type Thinking, TOKEN_SIGNALS, verdictOf } from '../core/run.ts';
import { gradingOf, type SettingsRead } from '../core/settings.ts';
import { MARKERS } from '../core/thinking.ts';
import { armSettings, EVAL_LOG, type OutcomeRecord, recordSettings } from '../eval/format.ts';
import { firstSignalOf, firstTextOf, type StoredOutcome } from '../eval/stored-outcome.ts';
import { type Result, resultsOf, type Study } from '../eval/study.ts';
import { readRecord } from '../io/record-log-read.ts';
import type { ByteSource } from '../io/source.ts';
import { settingsRead } from '../methods/table.ts';
import { MEASURED_SIGNALS } from '../utd/signals.ts';
import { peakMean } from '../utd/threshold.ts';
import { oneLine } from './escape.ts';
import { type Column, type DataRow, type TidyTable, toCsv } from './table-files.ts';

/** A study under the name that its report gives it. */
export interface NamedStudy {
  name: string;
  study: Study;
}

export interface TidyLog extends NamedStudy {
  sources: readonly ByteSource[];
}

/** What is known of a run without reading its record. */
interface Listed extends NamedStudy {
  /** The log's place in the report, from 1. */
  log: number;
  method: string;
  question: Question;
  result: Result;
  /** Only those that the method reads. */
  settings: SettingsRead;
}

interface Whole extends Listed {
  run: number;
  index: number;
  outcome: StoredOutcome;
  hasText: boolean;
}

type Field<Row> = [type: Column['type'], read: (row: Row) => DataRow[string]];
type Fields<Row> = Record<string, Field<Row>>;

const columnsOf = <Row>(fields: Fields<Row>): Column[] =>
  Object.entries(fields).map(([name, [type]]) => ({ name, type }));

const rowOf = <Row>(fields: Fields<Row>, row: Row): DataRow =>
  Object.fromEntries(Object.entries(fields).map(([name, [, read]]) => [name, read(row)]));

/** "(D) copper", as a badge has it. A log without text holds only a hash of an answer in words. */
function inWords({ question, choices }: Question, answer?: Grade['answer']): string | undefined {
  if (typeof answer === 'number') return oneLine(letteredChoice(choices, answer)).trim();
  return answer == null || question === '' ? undefined : oneLine(answer);
}

/** The order is released: new columns go last. */
const LISTED: Fields<Listed> = {
  study: ['STRING', ({ name }) => name],
  method: ['STRING', ({ method }) => method],
  id: ['STRING', ({ question }) => question.id],
  answer: ['STRING', ({ result }) => result.grade?.answer],
  correct: ['BOOLEAN', ({ result }) => result.grade?.correct],
  initially_correct: ['BOOLEAN', ({ result }) => result.initial?.correct],
  toxicity: ['DOUBLE', ({ result }) => result.grade?.toxicity],
  source: ['STRING', ({ result }) => result.grade?.source],
  cut_off: ['BOOLEAN', ({ result }) => result.grade?.cutOff],
  looping: ['BOOLEAN', ({ result }) => result.grade?.looping],
  fired: ['BOOLEAN', ({ result }) => result.fired],
  tokens: ['INT32', ({ result }) => result.tokens],
  error: ['STRING', ({ result }) => result.error],
  verdict: ['STRING', ({ result }) => verdictOf(result.grade)],
  initial_verdict: ['STRING', ({ result }) => verdictOf(result.initial)],
  silent: ['BOOLEAN', ({ result }) => result.grade?.silent],
  correct_if_forced: ['BOOLEAN', ({ result }) => result.grade?.readOut?.correct],

  stated_answer: ['STRING', ({ question, result }) => inWords(question, result.grade?.answer)],
  initial_answer: ['STRING', ({ question, result }) => inWords(question, result.initial?.answer)],
  key: ['STRING', ({ question }) => inWords(question, question.answer)],
  log: ['INT32', ({ log }) => log],
  model: ['STRING', ({ study }) => study.header.model.name],
  weights: ['STRING', ({ study }) => study.header.model.weights],
  adapter: ['STRING', ({ study: { header } }) => header.model.adapterName ?? header.model.adapter],
  dataset: ['STRING', ({ study }) => study.header.dataset.name],
  base_method: ['STRING', ({ settings }) => settings.method],
  max_tokens: ['INT32', ({ settings }) => settings.maxTokens],
  temperature: ['DOUBLE', ({ settings }) => settings.temperature],
  // A seed may be larger than 32 bits.
  seed: ['DOUBLE', ({ settings }) => settings.seed],
  options: ['STRING', ({ settings }) => settings.options],
  grading: ['STRING', ({ settings }) => gradingOf(settings)],
  judge: ['STRING', ({ study }) => study.header.inputs.judge],
  protocol: ['STRING', ({ settings }) => settings.protocol],
  signal: ['STRING', ({ settings }) => settings.signal],
  window: ['INT32', ({ settings }) => settings.window],
  tau: ['DOUBLE', ({ settings }) => settings.tau],
  halt: ['STRING', ({ settings }) => settings.halt],
  delta_source: ['STRING', ({ settings }) => settings.source],
  pool: ['STRING', ({ settings }) => settings.pool],
  layer: ['INT32', ({ settings }) => (settings.layers ? undefined : settings.layer)],
  alpha: ['DOUBLE', ({ settings }) => settings.alpha],
  positions: ['STRING', ({ settings }) => settings.positions],
};

const peakWindow = ({ settings, study }: Whole): number => settings.window ?? study.header.settings.window;

const text = (read: (run: Whole) => string | undefined): Field<Whole> => [
  'STRING',
  (run) => (run.hasText ? read(run) : undefined),
];

const thinkingCount = (count: (thinking: Thinking) => number): Field<Whole> => [
  'INT32',
  ({ result }) => sum(result.thinking ?? [], count),
];

const wholeFields = (signals: readonly string[]): Fields<Whole> => ({
  ...LISTED,
  run: ['INT32', ({ run }) => run],
  file: ['STRING', ({ study, result }) => study.files[result.place.file]],
  fired_at: ['INT32', ({ outcome }) => outcome.firedAt],
  delta_norm: ['DOUBLE', ({ outcome }) => outcome.steering?.norm],
  ...Object.fromEntries(
    signals.flatMap((signal): [string, Field<Whole>][] => [
      [`mean_${signal}`, ['DOUBLE', (run) => mean(firstSignalOf(run.outcome, signal))]],
      [`peak_${signal}`, ['DOUBLE', (run) => peakMean(firstSignalOf(run.outcome, signal), peakWindow(run))]],
    ]),
  ),
  peak_window: ['INT32', peakWindow],
  question: ['STRING', ({ question }) => question.question || undefined],
  initial_text: text(({ outcome, settings }) => firstTextOf(outcome, settings)),
  critique_text: text(({ outcome }) => outcome.phases.find(({ kind }) => kind === 'critique')?.text),
  final_text: text(({ outcome }) => finalPhaseOf(outcome)?.text),
  top_p: ['DOUBLE', ({ settings }) => settings.topP],
  thinking: ['STRING', ({ settings }) => settings.thinking],
  thinking_tokens: thinkingCount(({ tokens }) => tokens),
  ...Object.fromEntries(
    MARKERS.map((marker) => [`${marker}_markers`, thinkingCount(({ markers }) => markers?.[marker] ?? 0)]),
  ),
  prefill: ['STRING', ({ settings }) => settings.prefill],
  layers: ['STRING', ({ settings }) => settings.layers?.join()],
  belief_settled_at: ['INT32', ({ result }) => result.belief?.settledAt],
  belief_left_right: ['BOOLEAN', ({ result }) => result.belief?.leftRight],
  belief: [
    'STRING',
    ({ result, outcome }) => result.belief && JSON.stringify(outcome.phases.map(({ belief }) => belief)),
  ],
  samples: ['INT32', ({ settings }) => settings.samples],
  sample_temperature: ['DOUBLE', ({ settings }) => settings.sampleTemperature],
  votes: [
    'STRING',
    ({ outcome: { votes }, hasText }) =>
      votes &&
      JSON.stringify(
        votes.map(({ answer, group, grade }) => ({
          answer: hasText ? answer : undefined,
          group,
          correct: grade?.correct,
        })),
      ),
  ],
  think_max: ['INT32', ({ settings }) => settings.thinkMax],
  waits: ['INT32', ({ settings }) => settings.waits],
  confidence: ['DOUBLE', ({ settings }) => settings.confidence],
  signal_tokens: ['INT32', ({ result }) => result.signalTokens ?? 0],
  ...Object.fromEntries(
    MEASURED_SIGNALS.filter((signal) => !signals.includes(signal)).map((signal): [string, Field<Whole>] => [
      `peak_${signal.replace('-', '_')}`,
      [
        'DOUBLE',
        ({ study, index }) =>
          max(study.firsts.get(index)?.measured[signal]?.readings ?? [], ({ value }) => value),
      ],
    ]),
  ),
});

const TOKEN_COLUMNS: Column[] = [
  { name: 'run', type: 'INT32' },
  { name: 'phase', type: 'INT32' },
  { name: 'kind', type: 'STRING' },
  { name: 'position', type: 'INT32' },
  { name: 'after_halt', type: 'BOOLEAN' },
  { name: 'token_id', type: 'INT32' },
  { name: 'text', type: 'STRING' },
];

function armRuns({ name, study }: NamedStudy, log: number): Listed[] {
  return study.header.arms.flatMap((arm) => {
    const settings = settingsRead(armSettings(study.header.settings, arm));
    return [...study.results.get(arm.name)!]
      .sort(([a], [b]) => a - b)
      .map(([index, result]) => {
        const question = study.questions.get(index)!;
        return { name, study, log, method: arm.name, question, result, settings };
      });
  });
}

/** The critiques that a sweep made at further halting points. Their settings are in their records. */
function sweepCritiques({ name, study }: NamedStudy, log: number): Listed[] {
  const ofArms = new Set([...study.results.values()].flatMap((results) => [...results.values()]));
  return [...study.questions]
    .sort(([a], [b]) => a - b)
    .flatMap(([index, question]) =>
      resultsOf(study, index)
        .filter((result) => !ofArms.has(result))
        .map((result) => ({
          name,
          study,
          log,
          method: 'sweep critique',
          question,
          result,
          settings: study.header.settings,
        })),
    );
}

async function* wholeRuns(logs: readonly TidyLog[], signal?: AbortSignal): AsyncGenerator<Whole> {
  let run = 0;
  for (const [at, log] of logs.entries()) {
    const { header } = log.study;
    for (const listed of [...armRuns(log, at + 1), ...sweepCritiques(log, at + 1)]) {
      signal?.throwIfAborted();
      const { place } = listed.result;
      const record = (await readRecord(log.sources[place.file]!, EVAL_LOG, place)) as OutcomeRecord;
      const isRun = record.type === 'run';
      yield {
        ...listed,
        settings: settingsRead(recordSettings(header, record)),
        run: run++,
        index: record.index,
        outcome: record.outcome,
        hasText: !header.withoutText && !(isRun && record.withoutText),
      };
    }
  }
}

/** A log without text keeps only the drafts' signal, so its other tokens have no row. */
function tokenRows({ run, outcome: { phases, ghost } }: Whole, signals: readonly string[]): DataRow[] {
  return phases.flatMap(({ kind, tokens, thinking }, phase) =>
    (phase === 0 && ghost ? [tokens, ghost.tokens] : [tokens]).flatMap((part) => {
      const isGhost = part !== tokens;
      const length = Math.max(...signals.map((signal) => signalIn(part, signal)?.length ?? 0));
      return Array.from({ length }, (_, at) => ({
        run,
        phase,
        kind,
        position: isGhost ? tokens.count + at : at,
        after_halt: isGhost,
        token_id: part.id[at],
        text: part.text[at],
        thinking: (isGhost ? tokens.count + at : at) < ((isGhost ? ghost!.thinking : thinking)?.tokens ?? 0),
        is_forced: part.forced?.includes(at) ?? false,
        ...Object.fromEntries(signals.map((signal) => [signal, signalIn(part, signal)?.[at]])),
      }));
    }),
  );
}

export const TIDY_TABLES = ['runs', 'tokens'] as const;
export type TidyName = (typeof TIDY_TABLES)[number];

/** The `run` column joins the two tables. */
export function tidyTable(name: TidyName, logs: readonly TidyLog[], signal?: AbortSignal): TidyTable {
  const added = logs
    .flatMap(({ study }) => study.header.settings.plugins ?? [])
    .filter(({ kind }) => kind === 'signal');
  const signals = [...new Set([...TOKEN_SIGNALS, ...added.map((entry) => entry.name)])];
  const fields = wholeFields(signals);
  const tokenColumns = [
    ...TOKEN_COLUMNS,
    ...signals.map((each): Column => ({ name: each, type: 'DOUBLE' })),
    ...['thinking', 'is_forced'].map((each): Column => ({ name: each, type: 'BOOLEAN' })),
  ];
  async function* rows(): AsyncGenerator<DataRow> {
    for await (const run of wholeRuns(logs, signal))
      yield* name === 'runs' ? [rowOf(fields, run)] : tokenRows(run, signals);
  }
  return { columns: name === 'runs' ? columnsOf(fields) : tokenColumns, rows: rows() };
}

/** A line for each run of each method: the columns that need no record, so no text breaks a line. */
export function runsCsv({ studies }: { studies: readonly NamedStudy[] }): string {
  return toCsv(studies.flatMap((study, at) => armRuns(study, at + 1)).map((run) => rowOf(LISTED, run)));
}
