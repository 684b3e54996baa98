import type { z } from 'zod';
import type { ModelInfo } from '../core/model-info.ts';
import { gradingOf, type Settings } from '../core/settings.ts';
import { peekHeader } from '../eval/read.ts';
import { regularFileSource } from '../io/disk-store.ts';
import type { LabFlags } from './lab.ts';
import { printNote } from './print.ts';

type Kept = Pick<LabFlags, 'backend' | 'options' | 'grading'>;

interface Begun {
  model: ModelInfo;
  settings: Pick<Settings, 'options' | 'grading'>;
}

/** Where no flag says otherwise, a log goes on as it began, whatever the defaults are now. */
export async function flagsToResume(
  log: string,
  format: { header: z.ZodType<Begun> },
  flags: Kept,
): Promise<Kept> {
  const header = await regularFileSource(log).then(
    (source) => peekHeader(source, format),
    () => undefined,
  );
  if (!header) return {};
  const { model, settings } = header;
  if (!flags.grading && !settings.grading)
    printNote(
      `${log} was graded by a forced read-out, and goes on so. Its grades may not be what its texts say.`,
    );
  return {
    // Later critiques need the log's drafts again, token for token, which another backend may not give.
    backend: flags.backend ?? (model.backend === 'cpu' ? 'cpu' : undefined),
    options: flags.options ?? settings.options,
    grading: flags.grading ?? gradingOf(settings),
  };
}
