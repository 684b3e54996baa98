/** A lab's parts in Node: from the disk, the hub, or a judge's server. */
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import type { Engine } from '../core/engine.ts';
import { UserError } from '../core/errors.ts';
import { type LoadedEncoder, loadEncoder } from '../gpu/bert/load.ts';
import { openNodeRuntime } from '../gpu/runtimes/node.ts';
import { openNodeCodeRunner } from '../grading/code/node-runner.ts';
import type { CodeRunner } from '../grading/code/runner.ts';
import type { Judge } from '../grading/grade-text.ts';
import { engineJudge } from '../grading/judge.ts';
import { KEY_VARIABLE } from '../io/chat-server/errors.ts';
import { diskStore, fileSource, SPOOL_LIMITS } from '../io/disk-store.ts';
import { cacheFolder, packageRoot } from '../io/node-paths.ts';
import type { Plugins } from '../methods/plugins.ts';
import { DEFAULT_CLASSIFIER } from '../models/bert-checkpoint.ts';
import { hubEncoderOf } from '../steering/trigger/card.ts';
import { openTriggerFile, type TriggerFile } from '../steering/trigger/file.ts';
import { starterTriggerPath } from '../steering/trigger/starters.ts';
import { type Calibrations, calibrationStore, SHIPPED_CALIBRATIONS } from '../utd/calibration-store.ts';
import { type ModelOptions, openEncoder, openEngine } from './node-models.ts';
import { type GivenPlugin, loadPlugins } from './node-plugins.ts';
import { type Host, loadOnce, type Monitor } from './open.ts';
import { checkServerOptions, type ServerOptions } from './server-options.ts';

export const SHIPPED_CALIBRATIONS_FILE = path.join(packageRoot(), 'public', SHIPPED_CALIBRATIONS);

/** Without its scheme, a server's address would be looked up on the hub as a model. */
const HOST_AND_PORT = /^([\w.-]+|\[[\da-f:]+\]):\d+(\/|$)/i;

export interface CodeOptions {
  runCode?: boolean;
  codeTimeout?: number;
}

export interface HostOptions extends ModelOptions, ServerOptions, CodeOptions {
  judge?: string;
  judgeModel?: string;
  classifier?: string;
  plugins?: readonly GivenPlugin[];
}

export interface NodeHost extends Required<Omit<Host, 'plugins'>>, Pick<Host, 'plugins'> {
  options: HostOptions;
  /** Unloads every model that the host has loaded. */
  dispose(): Promise<void>;
}

export function openCalibrations(): Calibrations {
  return calibrationStore(diskStore(cacheFolder()), () => readFile(SHIPPED_CALIBRATIONS_FILE, 'utf8'));
}

/** Starts nothing until a program runs, and needs no closing. */
export function openCodeRunner({ runCode, codeTimeout }: CodeOptions): CodeRunner {
  if (!runCode) {
    throw new UserError(
      'bad-input',
      'These questions are graded by running model-written Python on this machine. Pass --run-code to allow it. ' +
        'The sandbox guards against accidents, not attacks: see docs/how-to/evaluate.md.',
    );
  }
  return openNodeCodeRunner(codeTimeout);
}

function checkEncoderIsKnown(file: TriggerFile, given: string | undefined): void {
  if (file.encoder && given !== undefined)
    throw new UserError('bad-input', `${file.name} carries its own encoder. Leave out --encoder.`);
  if (!file.encoder && given === undefined && !hubEncoderOf(file)) {
    const message = `${file.name} was trained with the encoder in a folder, ${file.card.encoder.name}. Name that folder with --encoder.`;
    throw new UserError('bad-input', message);
  }
}

async function openModel(options: HostOptions, monitor: Monitor): Promise<Engine> {
  checkServerOptions(options);
  if (options.server === undefined) return openEngine(options, monitor);
  const { openServerEngine } = await import('./node-server.ts');
  return openServerEngine(options, monitor);
}

/** Loads nothing until a part is asked for. */
export function nodeHost(options: HostOptions, plugins?: Plugins): NodeHost {
  const { backend, threads, judge, judgeModel, classifier = DEFAULT_CLASSIFIER } = options;
  const engines = new Map<string, Promise<Engine & { dispose?(): Promise<void> }>>();
  const encoders = new Map<string, Promise<LoadedEncoder>>();
  const judges = new Map<string, Promise<Judge>>();

  async function triggerEncoder(
    file: TriggerFile,
    given: string | undefined,
    monitor: Monitor,
  ): Promise<LoadedEncoder> {
    const { weights } = file.card.encoder;
    if (!file.encoder) {
      const { name, revision } =
        given === undefined ? hubEncoderOf(file)! : { name: given, revision: undefined };
      return openEncoder({ model: name, revision, weights, backend, threads }, monitor);
    }
    const runtime = await openNodeRuntime(backend, threads);
    return loadEncoder(
      { repository: file.encoder, weights, runtime, store: diskStore(cacheFolder()) },
      monitor,
    );
  }

  async function openJudge(monitor: Monitor): Promise<Judge | undefined> {
    const { onNote } = monitor;
    if (judge !== undefined && /^https?:/i.test(judge)) {
      const { serverJudge } = await import('../grading/server-judge.ts');
      const endpoint = { url: judge, key: process.env[KEY_VARIABLE]?.trim() };
      return loadOnce(judges, judge, () => serverJudge(endpoint, { model: judgeModel, onNote }));
    }
    if (judge !== undefined && HOST_AND_PORT.test(judge))
      throw new UserError('bad-input', `--judge ${judge} looks like a server. Write it as http://${judge}.`);
    if (judgeModel !== undefined)
      throw new UserError(
        'bad-input',
        '--judge-model names a model on a server, so it needs --judge with an http or https URL.',
      );
    if (judge === undefined) return undefined;
    const engine = await loadOnce(engines, 'judge', () =>
      openEngine({ model: judge, backend, threads }, monitor),
    );
    return loadOnce(judges, judge, async () => engineJudge(engine, onNote));
  }

  return {
    options,
    plugins,
    engine: (monitor) => loadOnce(engines, 'model', () => openModel(options, monitor)),
    calibrations: openCalibrations(),
    async trigger(place, monitor, encoder) {
      const file = await openTriggerFile(await fileSource(place, SPOOL_LIMITS.large), {
        signal: monitor.signal,
      });
      checkEncoderIsKnown(file, encoder);
      const load = (): Promise<LoadedEncoder> => triggerEncoder(file, encoder, monitor);
      return { file, openEncoder: () => loadOnce(encoders, `${file.hash} ${encoder}`, load) };
    },
    starter(model) {
      const starter = starterTriggerPath(model);
      return starter && path.join(packageRoot(), 'public', starter);
    },
    judge: openJudge,
    codeRunner: () => openCodeRunner(options),
    // A grader stays in f32 whatever the precision of the model that it grades.
    classifier: (monitor) =>
      loadOnce(encoders, 'classifier', () =>
        openEncoder({ model: classifier, weights: 'f32', backend, threads }, monitor),
      ),
    async dispose() {
      const loads = await Promise.allSettled([...engines.values(), ...encoders.values()]);
      await Promise.all(loads.map((load) => load.status === 'fulfilled' && load.value.dispose?.()));
    },
  };
}

export async function withNodeHost<T>(
  options: HostOptions,
  work: (host: NodeHost) => Promise<T>,
): Promise<T> {
  const host = nodeHost(options, await loadPlugins(options.plugins));
  try {
    return await work(host);
  } finally {
    await host.dispose();
  }
}
