/** Plug-ins: a user's own methods, signals and graders. Their code is checked where it is loaded and each time it answers. */
import { z } from 'zod';
import { isAbort, messageOf, UserError } from '../core/errors.ts';
import { unlessAborted } from '../core/progress.ts';
import { gradeSchema, type RunToken } from '../core/run.ts';
import {
  pluginEntry,
  type PluginEntry,
  pluginEntrySchema,
  type Settings,
  settingsSchema,
} from '../core/settings.ts';
import { validate } from '../core/validate.ts';
import { definedIn } from '../core/values.ts';
import type { GraderDef, GraderResult } from '../grading/grade-text.ts';
import type { Turn } from '../prompting/turn.ts';
import type { SignalDef } from '../utd/signals.ts';
import type { Answers, MethodDef, MethodSession } from './method.ts';
import { BUILT_IN_NAMES, nameFault, YIELDING_NAMES } from './settings.ts';

/** The default export of a plug-in's module. */
export interface Plugin {
  methods?: Record<string, MethodDef>;
  signals?: Record<string, SignalDef>;
  graders?: Record<string, GraderDef>;
}

/** A plug-in's module, with what logs and links know it by. */
export interface PluginSource extends Pick<PluginEntry, 'file' | 'hash'> {
  plugin: unknown;
}

/** The entries of all loaded plug-ins. They fail only with a `UserError` that names them. */
export interface Plugins extends Required<Plugin> {
  entries: PluginEntry[];
}

/** Names are typed in comma lists, and head the columns of exports. */
const NAME = /^[a-z][\w-]{0,39}$/i;
/** The exports' own columns, which a signal's would collide with. */
const COLUMNS = ['run', 'phase', 'kind', 'position', 'after_halt', 'token_id', 'text', 'thinking', 'window'];

const code = <F>(): z.ZodType<F> =>
  z.custom<F>((value) => typeof value === 'function', 'expected a function');
const { label, description, reads, traits, ungated, unit, high } = pluginEntrySchema.shape;
const named = z.strictObject({ label: label.optional(), description });

const pluginSchema = z.strictObject({
  methods: z
    .record(z.string(), named.extend({ reads, traits, ungated, run: code<MethodDef['run']>() }))
    .default({}),
  signals: z.record(z.string(), named.extend({ unit, high, read: code<SignalDef['read']>() })).default({}),
  graders: z.record(z.string(), named.extend({ grade: code<GraderDef['grade']>() })).default({}),
});

const turnSchema = z.tuple([
  z.string().optional(),
  z
    .strictObject({
      start: z.string(),
      temperature: z.number().nonnegative(),
      examples: settingsSchema.shape.shots,
    })
    .partial()
    .optional(),
]);
const resultSchema = gradeSchema.pick({ answer: true, correct: true, detail: true });

const titleOf = ({ kind, name, file }: PluginEntry): string => `The ${kind} "${name}" of the plug-in ${file}`;
const fault = (entry: PluginEntry, what: string): UserError =>
  new UserError('plugin-failed', `${titleOf(entry)} ${what}`);

/** Our own failures, such as a full context, pass through a plug-in as they are. */
function blame(entry: PluginEntry, error: unknown): never {
  if (error instanceof UserError || isAbort(error)) throw error;
  throw new UserError('plugin-failed', `${titleOf(entry)} failed: ${messageOf(error)}`, { cause: error });
}

function guardSignal(entry: PluginEntry, def: SignalDef): SignalDef {
  function read(token: RunToken, before: readonly RunToken[]): number {
    let value: unknown;
    try {
      value = def.read(token, before);
    } catch (error) {
      blame(entry, error);
    }
    if (typeof value === 'number' && Number.isFinite(value)) return value;
    if (value instanceof Promise) value.catch(() => {});
    const got = typeof value === 'number' ? value : value instanceof Promise ? 'a promise' : typeof value;
    throw fault(entry, `must return a finite number, and returned ${got}.`);
  }
  return { read };
}

function guardGrader(entry: PluginEntry, def: GraderDef): GraderDef {
  async function grade(reply: Parameters<GraderDef['grade']>[0]): Promise<GraderResult> {
    const given = await (async () => def.grade(structuredClone(reply)))().catch((error: unknown) =>
      blame(entry, error),
    );
    const result = validate(
      resultSchema,
      given,
      `${titleOf(entry)} must return { answer, correct }. Its result`,
      'plugin-failed',
    );
    if (typeof result.answer === 'number' && result.answer >= reply.question.choices.length)
      throw fault(
        entry,
        `returned the answer ${result.answer}, which is no option's index. Return a number as text.`,
      );
    return result;
  }
  return { grade };
}

/** Holds a method to its traits, on which replays and reports rely, and to answering with turns that it wrote. */
function guardMethod(entry: PluginEntry, def: MethodDef): MethodDef {
  const { drafts, gated, steers } = entry.traits ?? {};
  const start = gated ? 'gate' : drafts ? 'draft' : undefined;

  async function run(session: MethodSession): Promise<Answers> {
    const written = new Set<unknown>();
    let [begun, unfinished] = [0, 0];
    let drafted: Partial<Answers> | undefined;
    function own(turn: unknown, where: string): Turn {
      if (written.has(turn)) return turn as Turn;
      throw fault(entry, `must ${where} a turn that its session wrote, awaited.`);
    }
    const checked = (verb: string, [message, options]: unknown[]): z.infer<typeof turnSchema> =>
      validate(
        turnSchema,
        [message, options],
        `${titleOf(entry)} gives session.${verb} a message and options, and one`,
        'plugin-failed',
      );
    function tracked<T>(verb: string, work: () => Promise<T>): Promise<T> {
      const opens = verb === 'gate' || verb === 'draft';
      if (begun++ === 0 && start ? verb !== start : opens)
        throw fault(
          entry,
          start
            ? `must call session.${start} first, and only once.`
            : `calls session.${verb} without the trait ${verb === 'gate' ? 'gated' : 'drafts'}.`,
        );
      if (verb === 'steer' && !steers) throw fault(entry, 'calls session.steer without the trait steers.');
      const result = work();
      unfinished++;
      const settle = (value?: unknown): void => {
        unfinished--;
        for (const turn of verb === 'gate' && value ? Object.values(value) : [value ?? {}]) written.add(turn);
        if (opens && value) drafted = verb === 'gate' ? (value as Answers) : { initial: value as Turn };
      };
      // A turn that the method never awaits must not end the process when it is cancelled.
      result.then(settle, () => settle());
      return result;
    }
    const watched: MethodSession = {
      ...session,
      question: structuredClone(session.question),
      ask: (...args) => tracked('ask', () => session.ask(...checked('ask', args))),
      followUp: (turn, ...args) =>
        tracked('followUp', () => session.followUp(own(turn, 'follow up'), ...checked('followUp', args))),
      draft: () => tracked('draft', session.draft),
      critique: (draft) => tracked('critique', () => session.critique(own(draft, 'critique'))),
      steer: (draft) => tracked('steer', () => session.steer(draft)),
      gate: (rethink) =>
        tracked('gate', () =>
          session.gate(async (draft) => {
            written.add(draft);
            return own(await rethink(draft), 'give the gate');
          }),
        ),
    };
    const work = (async () => def.run(watched))().catch((error: unknown) => blame(entry, error));
    const answers: Partial<Answers> | undefined = await unlessAborted(work, session.signal);
    if (unfinished > 0) throw fault(entry, 'returned before its turns were finished. Await each of them.');
    const last = own(answers?.last, 'return { last } with');
    if (gated && last !== drafted?.last) throw fault(entry, 'must return what session.gate gives.');
    return {
      last,
      initial: drafted?.initial ?? (answers!.initial && own(answers!.initial, 'return as `initial`')),
    };
  }
  return { run };
}

/** Checks the plug-ins' shapes and names, and joins their tables. */
export function joinPlugins(sources: readonly PluginSource[]): Plugins {
  const entries: PluginEntry[] = [];
  const joined: Plugins = { entries, methods: {}, signals: {}, graders: {} };
  for (const { plugin, file, hash } of sources) {
    const what = `The default export of the plug-in ${file}, which should be { methods, signals, graders },`;
    const tables = validate(pluginSchema, plugin, what, 'plugin-failed');
    const before = entries.length;

    function add<Def extends object>(
      kind: PluginEntry['kind'],
      defs: Record<string, Def>,
      guard: (entry: PluginEntry, def: Def) => Def,
    ): Record<string, Def> {
      const guarded = Object.entries(defs).map(([name, def]) => {
        const entry = { kind, name, file, hash, label: name };
        const rival = pluginEntry({ plugins: entries }, kind, name);
        if (BUILT_IN_NAMES[kind].includes(name) && !YIELDING_NAMES[kind].includes(name))
          throw fault(entry, `takes the name of a built-in ${kind}. Give it another.`);
        if (rival) throw fault(entry, `takes the name of one in ${rival.file}. Give it another.`);
        if (!NAME.test(name))
          throw fault(
            entry,
            'needs a name of up to 40 letters, digits, "-" and "_" that starts with a letter.',
          );
        if (name in {} || (kind === 'signal' && COLUMNS.includes(name)))
          throw fault(entry, 'takes a reserved name. Give it another.');
        entries.push(pluginEntrySchema.parse({ ...entry, ...definedIn(def) }));
        return [name, guard(entries.at(-1)!, def)];
      });
      return Object.fromEntries(guarded);
    }

    Object.assign(joined.methods, add<MethodDef>('method', tables.methods, guardMethod));
    Object.assign(joined.signals, add<SignalDef>('signal', tables.signals, guardSignal));
    Object.assign(joined.graders, add<GraderDef>('grader', tables.graders, guardGrader));
    if (entries.length === before)
      throw new UserError('plugin-failed', `The plug-in ${file} has no method, signal or grader.`);
  }
  for (const entry of entries) {
    const unknown = nameFault({ method: entry.ungated, plugins: entries });
    if (unknown) throw fault(entry, `names an ungated method that is not there. ${unknown}`);
  }
  return joined;
}

/** Refuses settings whose plug-ins are not loaded as they were. Stored settings name code, and never load it. */
export function checkLoaded(loaded: Plugins | undefined, { plugins = [] }: Pick<Settings, 'plugins'>): void {
  const lacking = plugins.find(
    ({ kind, name, hash }) => pluginEntry({ plugins: loaded?.entries }, kind, name)?.hash !== hash,
  );
  if (lacking)
    throw fault(
      lacking,
      `(hash ${lacking.hash}) is not loaded. Only the command line and the library load plug-ins.`,
    );
}
