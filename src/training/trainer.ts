/** Starts trainer/ on a job, and follows it. */
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { ERROR_CODES, UserError } from '../core/errors.ts';
import { cacheFolder, packageRoot } from '../io/node-paths.ts';
import type { Monitor } from '../lab/open.ts';
import { type TrainingRecord, trainingRecordSchema } from './log.ts';
import { type Ending, LOCK_FILE, runChild } from './python.ts';

const EVENT_PREFIX = '@thinktwice ';
const eventSchema = trainingRecordSchema.or(
  z.object({ event: z.literal('error'), code: z.enum(ERROR_CODES), message: z.string() }),
);

export function trainerEnvironment(): NodeJS.ProcessEnv {
  return {
    PYTHONPATH: [packageRoot(), process.env.PYTHONPATH].filter(Boolean).join(path.delimiter),
    // Without compiled modules PyTorch takes several times as long to start, and our folder may be read-only.
    PYTHONPYCACHEPREFIX: process.env.PYTHONPYCACHEPREFIX ?? path.join(cacheFolder(), 'python', 'compiled'),
    PYTHONDONTWRITEBYTECODE: '',
    PYTHONUTF8: '1',
    HF_HUB_OFFLINE: '1',
    HF_HUB_DISABLE_PROGRESS_BARS: '1',
  };
}

function explain(python: string, { signal, output }: Ending): UserError {
  const missing = /ModuleNotFoundError: No module named '([\w.]+)'/.exec(output)?.[1];
  if (missing) {
    const advice = `Install the packages of ${LOCK_FILE} there.`;
    return new UserError('backend-unavailable', `${python} has no module ${missing}. ${advice}`);
  }
  if (signal === 'SIGKILL') {
    return new UserError(
      'out-of-memory',
      'The trainer was killed, perhaps for want of memory. The same command resumes it; a smaller --micro-batch or --recompute needs less.',
    );
  }
  return new UserError('backend-unavailable', `The trainer failed. Its last words:\n${output}`);
}

/** Resolves when the program has finished, or has stopped with a checkpoint. */
export async function runTrainer(
  python: string,
  work: string,
  onRecord: (record: TrainingRecord) => void,
  { signal, onNote }: Monitor & { signal: AbortSignal },
): Promise<void> {
  signal.throwIfAborted();
  const unstarted = new AbortController();
  let started = false;
  let refusal: UserError | undefined;
  const stop = (): void => {
    if (!started) return unstarted.abort();
    onNote?.('\nSaving a checkpoint after this step. Ctrl-C again stops at once.');
    try {
      writeFileSync(path.join(work, 'stop'), '');
    } catch {
      // The disk is full. The trainer takes SIGTERM the same way, but its launcher allows only 30 s.
      unstarted.abort();
    }
  };
  signal.addEventListener('abort', stop);
  const ending = await runChild([python, '-m', 'trainer'], {
    cwd: work,
    signal: unstarted.signal,
    env: trainerEnvironment(),
    onLine(line) {
      if (!line.startsWith(EVENT_PREFIX)) return false;
      const event = eventSchema.parse(JSON.parse(line.slice(EVENT_PREFIX.length)));
      started ||= event.event === 'start';
      if (event.event === 'error') refusal ??= new UserError(event.code, event.message);
      else onRecord(event);
      return true;
    },
  }).finally(() => signal.removeEventListener('abort', stop));
  if (refusal) throw refusal;
  if (!ending.ok && !signal.aborted) throw explain(python, ending);
}
