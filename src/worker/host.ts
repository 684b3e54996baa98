/** A lab's parts in the browser. A worker holds one model for its whole life, and each job opens a lab on it. */
import { type Remote, wrap } from 'comlink';
import type { Encoder } from '../core/encoder.ts';
import type { Engine } from '../core/engine.ts';
import { UserError } from '../core/errors.ts';
import { formatBytes, unlessAborted } from '../core/progress.ts';
import type { CodeRunner, Verdict } from '../grading/code/runner.ts';
import type { Host } from '../lab/open.ts';
import type { Lab } from '../methods/lab.ts';
import { DEFAULT_CLASSIFIER } from '../models/bert-checkpoint.ts';
import type { ControlVector } from '../steering/control-vector.ts';
import type { TriggerFile } from '../steering/trigger/file.ts';
import type { Calibrations } from '../utd/calibration-store.ts';
import type { Probe } from '../utd/probe.ts';
import { encoderBytes, encoderOf, openEncoder } from './encoders.ts';
import { errorOf, type Failure } from './job.ts';
import { triggerAt } from './trigger-store.ts';

/** The files that a job may read: where Δ comes from, besides the question's own pair, and a gate's probe. */
export interface SteeringInputs {
  probe?: Probe;
  vector?: ControlVector;
  /** A trigger's `place`. */
  trigger?: string;
}

/** Python's sandbox is a frame, which only the page can make. It serves this on a broadcast channel. */
export type CodeService = (program: string) => Promise<{ verdict: Verdict } | { failure: Failure }>;

/** Kept for the worker's life: comlink writes to the channel of a proxy that is collected, even a closed one. */
let remote: Remote<CodeService> | undefined;

function pageCodeRunner(channel: string): CodeRunner {
  const service = (remote ??= wrap<CodeService>(new BroadcastChannel(channel)));
  return async (program, signal) => {
    signal?.throwIfAborted();
    const reply = await unlessAborted<Awaited<ReturnType<CodeService>>>(service(program), signal);
    if ('failure' in reply) throw errorOf(reply.failure);
    return reply.verdict;
  };
}

/** A grader stays in f32 whatever the precision of the model that it grades. */
export const CLASSIFIER = { name: DEFAULT_CLASSIFIER, weights: 'f32' } as const;

let loaded: Lab | undefined;

export function holdModel(engine: Engine, calibrations: Calibrations): void {
  loaded = { engine, calibrations };
}

/** The loaded model alone, for a job that neither steers nor grades with other models. */
export function currentLab(): Lab {
  if (!loaded) throw new UserError('bad-input', 'No model is loaded. Load one first.');
  return loaded;
}

/** Only a click that states the size may download an encoder, so a run refuses to. */
async function storedEncoder(file: TriggerFile, signal?: AbortSignal): Promise<Encoder> {
  const bytes = await encoderBytes(encoderOf(file), signal);
  if (bytes === 0) return openEncoder(encoderOf(file), { signal });
  throw new UserError(
    'bad-input',
    `${file.name} reads questions with ${file.card.encoder.name} (${formatBytes(bytes)}). Click “Get the encoder” first.`,
  );
}

/** `codeChannel` names the channel on which the page runs Python, for a job that may. */
export function browserHost(codeChannel?: string): Host {
  const { engine, calibrations } = currentLab();
  return {
    engine: async () => engine,
    calibrations: calibrations!,
    async trigger(place, { signal }) {
      const { file } = await triggerAt(place, { signal });
      return { file, openEncoder: () => storedEncoder(file, signal) };
    },
    codeRunner: () => (codeChannel === undefined ? undefined : pageCodeRunner(codeChannel)),
    classifier: (monitor) => openEncoder(CLASSIFIER, monitor),
  };
}
