import { UserError } from '../../core/errors.ts';
import { fingerprint } from '../../core/hash.ts';
import { questionSchema } from '../../core/question.ts';
import { type Run, RUN_VERSION } from '../../core/run.ts';
import { describeDifferences, differences } from '../../io/record-log-identity.ts';
import { readLog, readRecord } from '../../io/record-log-read.ts';
import type { ByteSource } from '../../io/source.ts';
import { armSettings, critiqueSettings, EVAL_LOG, type Header, jobIdentity } from './format.ts';
import { restoreOutcome } from './stored-outcome.ts';
import { addRecord, emptyStudy, type Result, type Study } from './study.ts';

/** A study, and the files that its results' places point into. */
export interface OpenedStudy {
  study: Study;
  sources: ByteSource[];
}

const HEADER_BYTES = 1 << 20;

/** Without reading the rest. Undefined for a file that is damaged, or no log. */
export async function peekHeader(source: ByteSource): Promise<Header | undefined> {
  try {
    const start = new TextDecoder().decode(await source.read(0, Math.min(HEADER_BYTES, source.size)));
    return EVAL_LOG.header.parse(JSON.parse(start.split('\n', 1)[0]!));
  } catch {
    return undefined;
  }
}

const lacksShards = ({ study }: OpenedStudy): boolean =>
  study.header.shard !== undefined && study.questions.size < study.header.dataset.questions;

/** Shards that would complete each other, but for a difference, are a mistake and not two studies. */
function refuseMismatchedShards(opened: readonly OpenedStudy[]): void {
  const partial = opened.filter(lacksShards).map(({ study }) => study);
  for (const [position, first] of partial.entries()) {
    for (const second of partial.slice(position + 1)) {
      if (first.header.shard!.count !== second.header.shard!.count) continue;
      if ([...first.questions.keys()].some((index) => second.questions.has(index))) continue;
      const [a, b] = [first.files[0], second.files[0]];
      const found = differences(jobIdentity(first.header), jobIdentity(second.header, [first.header.model]));
      throw new UserError(
        'bad-input',
        `${a} and ${b} are shards of different jobs: ${describeDifferences(found, [`in ${a}`, `in ${b}`])}. ` +
          'Run them with the same settings, or report them one at a time.',
      );
    }
  }
}

/** Reads logs, one study for each job: its shards are merged, and other jobs stand beside it. */
export async function readStudies(
  sources: readonly ByteSource[],
  onNote?: (note: string) => void,
): Promise<OpenedStudy[]> {
  const jobs = new Map<string, OpenedStudy>();
  for (const source of sources) {
    const { tornBytes } = await readLog(source, EVAL_LOG, (header) => {
      const models = [...jobs.values()].map(({ study }) => study.header.model);
      const key = fingerprint(jobIdentity(header, models));
      const opened = jobs.get(key) ?? { study: emptyStudy(header), sources: [] };
      jobs.set(key, opened);
      opened.study.header.withoutText ||= header.withoutText;
      opened.study.files.push(source.name);
      const file = opened.sources.push(source) - 1;
      return (record, place) => addRecord(opened.study, record, { ...place, file });
    });
    if (tornBytes > 0) onNote?.(`${source.name} ends in an unfinished record, which is left out.`);
  }
  const opened = [...jobs.values()];
  refuseMismatchedShards(opened);
  return opened;
}

/** The whole run behind a result, with its texts and tokens. */
export async function readRun({ study, sources }: OpenedStudy, { place }: Result): Promise<Run> {
  const { model, settings, arms, withoutText } = study.header;
  const source = sources[place.file]!;
  if (withoutText) throw new UserError('bad-input', `${source.name} was saved without its texts.`);
  const record = await readRecord(source, EVAL_LOG, place);
  if (record.type === 'question') throw new UserError('damaged-file', `${source.name} has changed.`);
  if (record.type === 'run' && record.withoutText)
    throw new UserError('bad-input', `${source.name} took this run from a log without its texts.`);
  return {
    version: RUN_VERSION,
    model,
    question: questionSchema.parse(study.questions.get(record.index)),
    settings:
      record.type === 'critique'
        ? critiqueSettings(settings, record)
        : armSettings(
            settings,
            arms.find(({ name }) => name === record.arm)!,
          ),
    ...restoreOutcome(record.outcome),
  };
}
