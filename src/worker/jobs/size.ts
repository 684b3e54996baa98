import { downloadSize } from '../../gpu/load.ts';
import type { JobContext } from '../job.ts';
import type { ModelChoice } from '../model-choice.ts';
import { openHubFiles } from '../model-files.ts';

/** The bytes that loading this model would still download. */
export async function size({ id, weights }: ModelChoice, { signal }: JobContext): Promise<number> {
  return downloadSize({ ...(await openHubFiles(id, signal)), weights });
}
