/** The lab that `open` gives: it checks each call, and ends those under way when it closes. */
import { setMaxListeners } from 'node:events';
import { existsSync } from 'node:fs';
import { z } from 'zod';
import type { Engine } from '../core/engine.ts';
import { UserError } from '../core/errors.ts';
import { isCommit, type ModelInfo, WEIGHTS } from '../core/model-info.ts';
import { validate } from '../core/validate.ts';
import { definedIn } from '../core/values.ts';
import { type HostOptions, nodeHost, type NodeHost } from '../lab/node-host.ts';
import { loadPlugins } from '../lab/node-plugins.ts';
import { type Monitor, openLab } from '../lab/open.ts';
import type { Plugins } from '../methods/plugins.ts';
import { ask } from './ask.ts';
import { evaluate, sweep } from './evaluate.ts';
import { makeVector } from './make-vector.ts';
import { checkOptions, splitOptions } from './options.ts';
import { measureSignals } from './signals.ts';
import type { CallOptions, Lab, OpenOptions } from './types.ts';

/** What a call of the lab works with. */
export interface CallContext {
  /** `begunOn` and a log's `model` count if no model is loaded yet, and no other was asked for. */
  host(begunOn?: HostOptions['begunOn'], model?: ModelInfo): NodeHost;
  plugins?: Plugins;
  monitor: Monitor;
  /** Wraps the part of a job that writes its log, and gives the signal that stops it. */
  whileLogging<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T>;
}

export interface DeferredLab extends Omit<Lab, 'engine'> {
  load(): Promise<Lab>;
}

/** A local model's revision is a hash of its files, which names nothing to download. */
function optionsOfModel({ name, revision, weights }: ModelInfo, named?: string): OpenOptions {
  if (named === undefined && !isCommit(revision) && !existsSync(name))
    throw new UserError('bad-input', `The log is by the local model ${name}. Give its place with --model.`);
  return {
    model: name,
    weights: WEIGHTS.find((known) => known === weights),
    ...(named === undefined && isCommit(revision) && { revision }),
  };
}

const ids = z.array(z.number());
const contextSchema = z.object({ ids });
const decodeSchema = z.object({ maxTokens: z.int().nonnegative() });

/** The engine's own checks take the shapes for granted. `signalOf` adds the lab's closing to a call's signal. */
function publicEngine(engine: Engine, signalOf: (own?: AbortSignal) => AbortSignal): Lab['engine'] {
  return {
    info: engine.info,
    chat: engine.chat,
    async *generate(context, options) {
      validate(contextSchema, context, 'The context');
      validate(decodeSchema, options, 'An option of generate()');
      yield* engine.generate(context, { ...options, signal: signalOf(options.signal) });
    },
    async score(context, continuations, options) {
      validate(contextSchema, context, 'The context');
      validate(z.array(ids), continuations, 'The list of continuations');
      return engine.score(context, continuations, { ...options, signal: signalOf(options?.signal) });
    },
  };
}

/**
 * A lab whose model loads at the first call that needs it. The command line takes this one, so that it reports a
 * mistake in a file before any download, and resumes a log on the backend that began it.
 */
export function deferredLab(
  options: OpenOptions,
  interruptible: <T>(work: (stop?: AbortSignal) => Promise<T>) => Promise<T> = (work) => work(),
): DeferredLab {
  checkOptions('open', options);
  const { signal: opening, onProgress, onNote, ...hostOptions } = options;
  const closing = new AbortController();
  const running = new Set<Promise<unknown>>();
  let opened: NodeHost | undefined;
  let loadingPlugins: Promise<Plugins | undefined> | undefined;
  let closed: Promise<void> | undefined;

  function signalOf(own?: AbortSignal): AbortSignal {
    const signal = AbortSignal.any(own ? [closing.signal, own] : [closing.signal]);
    signal.throwIfAborted();
    // Every question in flight may listen to it.
    setMaxListeners(0, signal);
    return signal;
  }

  async function perform<T>(call: CallOptions, work: (context: CallContext) => Promise<T>): Promise<T> {
    const signal = signalOf(call.signal);
    const result = (loadingPlugins ??= loadPlugins(options.plugins)).then((plugins) => {
      const host = (begunOn?: HostOptions['begunOn'], model?: ModelInfo): NodeHost =>
        (opened ??= nodeHost(
          {
            ...(model && optionsOfModel(model, options.model)),
            ...definedIn(hostOptions),
            begunOn,
          },
          plugins,
        ));
      const whileLogging: CallContext['whileLogging'] = (job) =>
        interruptible((stop) => job(AbortSignal.any(stop ? [signal, stop] : [signal])));
      return work({ host, plugins, monitor: { onProgress, onNote, ...call, signal }, whileLogging });
    });
    running.add(result);
    return result.finally(() => running.delete(result));
  }

  const calls: Omit<Lab, 'engine'> = {
    async ask(question, options = {}) {
      checkOptions('ask', options);
      const { call, given } = splitOptions(options);
      return perform(call, (context) => ask(context, question, given));
    },
    async evaluate(questions, options) {
      checkOptions('evaluate', options ?? {});
      const { call, given } = splitOptions({ ...options });
      return perform(call, (context) => evaluate(context, questions, given));
    },
    async sweep(questions, options) {
      checkOptions('sweep', options ?? {});
      const { call, given } = splitOptions({ ...options });
      return perform(call, (context) => sweep(context, questions, given));
    },
    async measure(log, options = {}) {
      checkOptions('measure', options);
      const { call, given } = splitOptions(options);
      return perform(call, (context) => measureSignals(context, log, given));
    },
    async makeVector(examples, options = {}) {
      checkOptions('makeVector', options);
      const { call, given } = splitOptions(options);
      return perform(call, (context) => makeVector(context, examples, given));
    },
    close() {
      closing.abort(new UserError('bad-input', 'This lab is closed. Open another.'));
      return (closed ??= Promise.allSettled(running).then(() => opened?.dispose()));
    },
  };

  async function load(): Promise<Lab> {
    try {
      const { engine } = await perform({ signal: opening }, ({ host, monitor }) =>
        openLab(host(), { trigger: null }, monitor),
      );
      return { ...calls, engine: publicEngine(engine, signalOf) };
    } catch (error) {
      await calls.close();
      throw error;
    }
  }

  return { ...calls, load };
}
