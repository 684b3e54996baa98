import type { z } from 'zod';
import { UserError } from '../core/errors.ts';
import { questionSchema } from '../core/question.ts';
import { type Run, RUN_VERSION } from '../core/run.ts';
import { readLog, readRecord } from '../io/record-log-read.ts';
import type { ByteSource } from '../io/source.ts';
import { withPluginsInUse } from '../methods/settings.ts';
import { EVAL_LOG, recordSettings } from './format.ts';
import { joinStudies, type OpenedStudy } from './join.ts';
import { restoreOutcome } from './stored-outcome.ts';
import { addRecord, emptyStudy, type Result, type Study } from './study.ts';

export type { OpenedStudy };

const HEADER_BYTES = 1 << 20;

/** Without reading the rest. Undefined for a file that is damaged, or no log. */
export async function peekHeader<Found>(
  source: ByteSource,
  format: { header: z.ZodType<Found> },
): Promise<Found | undefined> {
  try {
    const start = new TextDecoder().decode(await source.read(0, Math.min(HEADER_BYTES, source.size)));
    return format.header.parse(JSON.parse(start.split('\n', 1)[0]!));
  } catch {
    return undefined;
  }
}

/** The logs in a file: one, or several that were joined end to end. Each of those gets a source of its own. */
async function logsIn(source: ByteSource, onNote?: (note: string) => void): Promise<OpenedStudy[]> {
  const studies: Study[] = [];
  const { tornBytes } = await readLog(source, { ...EVAL_LOG, joinable: true }, (header) => {
    const study = emptyStudy(header);
    studies.push(study);
    return (record, place) => addRecord(study, record, { ...place, file: 0 });
  });
  if (tornBytes > 0) onNote?.(`${source.name} ends in an unfinished record, which is left out.`);
  return studies.map((study, at) => {
    const own = studies.length > 1 ? { ...source, name: `${source.name} (log ${at + 1})` } : source;
    return { study: { ...study, files: [own.name] }, sources: [own] };
  });
}

/** Reads logs. The shards and copies of one run are merged, and other runs stand beside it. */
export async function readStudies(
  sources: readonly ByteSource[],
  onNote?: (note: string) => void,
): Promise<OpenedStudy[]> {
  const logs = [];
  for (const source of sources) logs.push(...(await logsIn(source, onNote)));
  return joinStudies(logs, onNote);
}

/** The whole run behind a result, with its texts and tokens. */
export async function readRun({ study, sources }: OpenedStudy, { place }: Result): Promise<Run> {
  const { model, withoutText } = study.header;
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
    settings: withPluginsInUse(recordSettings(study.header, record)),
    ...restoreOutcome(record.outcome),
  };
}
