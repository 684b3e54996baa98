import type { Settings } from '../core/settings.ts';
import { opensAsVanilla, writtenBy } from '../methods/written.ts';
import type { Written } from '../prompting/session.ts';
import { armSettings, type LogRecord, type RunRecord } from './format.ts';
import { restoreOutcome } from './stored-outcome.ts';
import type { Result, Study } from './study.ts';

export type ReadRecord = (place: Result['place']) => Promise<LogRecord>;

/** What a log's runs of a question have written, for more work on it under these settings. */
export async function writtenFor(
  { header, results }: Study,
  index: number,
  settings: Settings,
  read: ReadRecord,
): Promise<Written[]> {
  const written: Written[] = [];
  for (const arm of header.arms) {
    const [result, own] = [results.get(arm.name)!.get(index), armSettings(header.settings, arm)];
    if (!result || result.error !== undefined || !(result.votes ?? opensAsVanilla(own))) continue;
    const { outcome, withoutText } = (await read(result.place)) as RunRecord;
    if (!withoutText) written.push(...writtenBy(restoreOutcome(outcome), own, settings));
  }
  return written;
}
