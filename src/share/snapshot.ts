/** One question, its settings and its runs, as links and cases store them. docs/formats.md describes it. */
import { z } from 'zod';
import { leaderOf } from '../belief/curve.ts';
import {
  type Branch,
  branchSchema,
  grownFrom,
  MAX_BRANCHES,
  rootKey,
  rootPhase,
  rootsIn,
  treeFault,
} from '../branching/tree.ts';
import { layersOf, withLayersSettled } from '../core/layers.ts';
import { isCommit, type ModelInfo, modelInfoSchema } from '../core/model-info.ts';
import { questionSchema } from '../core/question.ts';
import {
  type Belief,
  finalPhaseOf,
  forcedIn,
  ghostSchema,
  outcomeSchema,
  type Phase,
  phaseSchema,
  type Run,
  RUN_VERSION,
  type RunToken,
  isMeasuredBy,
  signalIn,
  signalNames,
  signalValues,
  steeringSchema,
  TOKEN_SIGNALS,
  withForcedAt,
  withSignals,
} from '../core/run.ts';
import {
  changedSettingsSchema,
  DELTA_ORIGINS,
  type DeltaOrigin,
  type Settings,
  settingsSchema,
} from '../core/settings.ts';
import { type DeltaFile, UNNAMED_FILE } from '../methods/identity.ts';
import { checkNames } from '../methods/settings.ts';
import { methodOf } from '../methods/table.ts';
import { type Effect, effectSchema, MAX_EFFECTS } from '../steering/effect.ts';
import { replay, wholeDraft } from '../utd/replay.ts';
import { tokenSignalFor, readsProbe } from '../utd/signals.ts';
import { isStarter } from '../steering/trigger/starters.ts';

export const MAX_SNAPSHOT_RUNS = 1000;
/** Beyond this the page would stall on drawing a draft. */
const MAX_PHASE_TOKENS = 32_768;
const MAX_PHASES = 100;
const DECIMALS = 4;

const valuesSchema = z.array(z.number().min(-1).max(1000)).optional();
const columnsSchema = z
  .object({
    text: z.array(z.string()).max(MAX_PHASE_TOKENS),
    surprisal: valuesSchema,
    entropy: valuesSchema,
    margin: valuesSchema,
    signals: z.record(z.string(), z.array(z.number())).optional(),
    /** The indices of the tokens that were forced. */
    forced: z.array(z.int().nonnegative()).max(MAX_PHASE_TOKENS).optional(),
  })
  .refine(
    (columns) =>
      signalNames(columns).every(
        (name) => (signalIn(columns, name) ?? columns.text).length === columns.text.length,
      ),
    'each signal needs one value for each token',
  );
type Columns = z.infer<typeof columnsSchema>;

const packedRunSchema = outcomeSchema
  .pick({ firedAt: true, finalPhase: true, grade: true, initialGrade: true, votes: true, signalTokens: true })
  .extend({
    /** Those that differ from the snapshot's. */
    settings: changedSettingsSchema,
    phases: z
      .array(phaseSchema.omit({ text: true }).extend({ tokens: columnsSchema }))
      .min(1)
      .max(MAX_PHASES),
    ghost: ghostSchema.extend({ tokens: columnsSchema }).optional(),
    /** `delta` is an index into the snapshot's `deltas`, where those of any further layers follow. */
    steering: steeringSchema.extend({ delta: z.int().nonnegative().optional() }).optional(),
  });

export const packedBranchesSchema = z
  .array(branchSchema.extend({ rest: ghostSchema.extend({ tokens: columnsSchema }) }))
  .max(MAX_BRANCHES, `a tree may have up to ${MAX_BRANCHES} branches`);
type PackedBranches = z.infer<typeof packedBranchesSchema>;

export const snapshotSchema = z
  .object({
    /** Absent only where there are no runs. */
    model: modelInfoSchema.optional(),
    question: questionSchema,
    /** Their method says how the runs are shown. */
    settings: settingsSchema,
    runs: z.array(packedRunSchema).max(MAX_SNAPSHOT_RUNS),
    deltas: z.array(z.string().regex(/^[\w-]+$/)),
    branches: packedBranchesSchema.optional(),
    effects: z.array(effectSchema).max(MAX_EFFECTS).optional(),
  })
  .superRefine(({ settings, runs }, context) =>
    checkNames(
      context,
      settings,
      runs.map((run) => run.settings),
    ),
  )
  .refine(({ runs }) => runs.every(finalPhaseOf), 'a run lacks its final phase')
  .refine(
    ({ runs }) =>
      runs.every(({ votes = [], phases }) =>
        votes.every(({ phase, group }) => phase in phases && (group ?? 0) in votes),
      ),
    'a vote lacks its sample',
  )
  .refine(({ model, runs }) => model !== undefined || runs.length === 0, 'runs need a model')
  .refine(
    ({ model, settings, runs, deltas }) =>
      runs.every(
        (run) =>
          (run.steering?.delta ?? -Infinity) + layersOf(settingsOf(settings, run)).length <= deltas.length,
      ) && deltas.every(({ length }) => length === Math.ceil((8 * (model?.hiddenSize ?? 0)) / 3)),
    'a Δ is missing, or does not fit the model',
  )
  .superRefine((snapshot, context) => {
    const fault = snapshot.branches && context.issues.length === 0 && branchFault(snapshot as never);
    if (fault)
      context.addIssue({ code: 'custom', path: ['branches'], message: `the tree is damaged: ${fault}` });
  });
export type Snapshot = z.infer<typeof snapshotSchema>;

/** What a snapshot holds, ready for use. */
export interface Scene extends Pick<Snapshot, 'model' | 'question' | 'settings'> {
  runs: Run[];
  branches?: Branch[];
  effects?: Effect[];
  /** The signals that its tokens have. The others read 0, as do the tokens' ids. */
  signals: readonly string[];
}

function changesFrom(base: Settings, settings: Settings): Partial<Settings> {
  const differs = ([name, value]: [string, unknown]): boolean =>
    JSON.stringify(value) !== JSON.stringify(base[name as keyof Settings]);
  // An absent setting would be read as the snapshot's.
  return Object.fromEntries(
    Object.entries({ ...(base.layers && { layers: [] }), ...settings }).filter(differs),
  );
}

function settingsOf(base: Settings, run: { settings: Partial<Settings> }): Settings {
  return withLayersSettled({ ...base, ...run.settings });
}

/** A copy whose numbers keep four decimals. */
const rounded = <Value>(value: Value): Value =>
  value &&
  JSON.parse(JSON.stringify(value, (_, part) => (typeof part === 'number' ? +part.toFixed(DECIMALS) : part)));

function packTokens(tokens: Phase['tokens'], signals: readonly string[], exact = false): Columns {
  const values = withSignals(signals, (name) => signalValues(tokens, name));
  const forced = forcedIn(tokens);
  return {
    text: tokens.map(({ text }) => text),
    ...(exact ? values : rounded(values)),
    ...(forced.length > 0 && { forced }),
  };
}

/** Rounding must not change which option leads, so a belief that is nearly tied keeps all its digits. */
const packBelief = (belief?: Belief[]): Belief[] | undefined =>
  belief?.map((point) => (leaderOf(rounded(point)) === leaderOf(point) ? rounded(point) : point));

export function packBranches(branches: readonly Branch[], signals: readonly string[]): PackedBranches {
  return branches.map(({ rest, ...branch }) => ({
    ...branch,
    rest: { ...rest, tokens: packTokens(rest.tokens, signals), belief: packBelief(rest.belief) },
  }));
}

export function unpackBranches(branches: PackedBranches): Branch[] {
  return branches.map(({ rest, ...branch }) => ({
    ...branch,
    rest: { ...rest, tokens: tokensOf(rest.tokens) },
  }));
}

function branchFault(snapshot: Snapshot): string | undefined {
  const { runs, branches = [] } = unpackScene(snapshot);
  const roots = runs.flatMap(rootsIn);
  return treeFault(branches, new Map(roots.map((root) => [rootKey(root), rootPhase(root).tokens.length])));
}

/** Signals keep four decimals, unless `exact`. */
function packScene(
  { model, question, settings, runs, signals, branches, effects }: Scene,
  exact = false,
): Snapshot {
  // Under a signal that tokens lack, their surprisal colours the text.
  const kept = [...new Set(signals.map((signal) => tokenSignalFor({ ...settings, signal })))].filter((name) =>
    isMeasuredBy(model, name),
  );
  const columnsOf = (tokens: Phase['tokens']): Columns => packTokens(tokens, kept, exact);
  const deltas = [...new Set(runs.flatMap(({ steering }) => steering?.delta ?? []))];
  const rowsIn = (some: string[]): string[] => some.flatMap((delta) => delta.split('.'));
  return {
    model,
    question,
    settings,
    runs: runs.map(({ phases, ghost, steering, firedAt, finalPhase, grade, initialGrade, ...run }) => ({
      settings: changesFrom(settings, run.settings),
      phases: phases.map(({ kind, forced, tokens, thinking, end, belief, readings }) => ({
        kind,
        readings,
        forced,
        thinking,
        end,
        belief: packBelief(belief),
        tokens: columnsOf(tokens),
      })),
      ghost: ghost && { ...ghost, tokens: columnsOf(ghost.tokens), belief: packBelief(ghost.belief) },
      steering: steering && {
        ...steering,
        delta: steering.delta ? rowsIn(deltas.slice(0, deltas.indexOf(steering.delta))).length : undefined,
      },
      ...{ firedAt, finalPhase, grade, initialGrade },
      votes: run.votes,
      signalTokens: run.signalTokens,
    })),
    deltas: rowsIn(deltas),
    ...(branches?.length && { branches: packBranches(grownFrom(runs, branches), kept) }),
    ...(effects?.length && { effects: rounded(effects) }),
  };
}

function tokensOf(columns: Columns): Phase['tokens'] {
  const names = signalNames({ ...columns, surprisal: [], entropy: [], margin: [] });
  const tokens = columns.text.map(
    (text, at) =>
      ({ id: 0, text, ...withSignals(names, (name) => signalIn(columns, name)?.[at] ?? 0) }) as RunToken,
  );
  return withForcedAt(tokens, columns.forced);
}

export function unpackScene({ model, question, settings, runs, deltas, branches, effects }: Snapshot): Scene {
  const deltaAt = (first: number | undefined, own: Settings): string | undefined =>
    first === undefined ? undefined : deltas.slice(first, first + layersOf(own).length).join('.');
  return {
    ...(branches && { branches: unpackBranches(branches) }),
    ...(effects && { effects }),
    model,
    question,
    settings,
    signals: [...new Set([...TOKEN_SIGNALS, settings.signal])].filter((name) =>
      runs.every(({ phases }) => signalIn(phases[0]!.tokens, name)),
    ),
    runs: runs.map(({ phases, ghost, steering, ...run }) => ({
      ...run,
      version: RUN_VERSION,
      model: model!,
      question,
      settings: settingsOf(settings, run),
      promptIds: [],
      phases: phases.map((phase) => ({
        ...phase,
        text: (phase.forced ?? '') + phase.tokens.text.join(''),
        tokens: tokensOf(phase.tokens),
      })),
      ghost: ghost && { ...ghost, tokens: tokensOf(ghost.tokens) },
      steering: steering && { ...steering, delta: deltaAt(steering.delta, settingsOf(settings, run)) },
    })),
  };
}

function firingPoints({ runs, settings }: Scene): string {
  const firing = (run: Run): unknown =>
    [run.settings, settings].map((rule) => replay(wholeDraft(run)!, rule).firedAt);
  return runs
    .filter((run) => methodOf(run.settings).gated)
    .map(firing)
    .join();
}

/** Rounds the signals, unless that would make a draft fire elsewhere. */
export function snapshotOf(scene: Scene): Snapshot {
  const short = packScene(scene);
  return firingPoints(unpackScene(short)) === firingPoints(scene) ? short : packScene(scene, true);
}

/** Where a scene's Δ comes from or, for a control, the Δ that it replaces. Only a trigger has a mean. */
export function deltaIn({ runs, settings: { source } }: Scene): { origin: DeltaOrigin; file?: DeltaFile } {
  const steering = runs.find((run) => run.settings.source === source && run.steering?.norm)?.steering;
  const replaced = !steering?.file
    ? 'pair'
    : source === 'random' && steering.meanCosine === undefined
      ? 'vector'
      : 'trigger';
  const origin = DELTA_ORIGINS.find((known) => known === source) ?? replaced;
  return { origin, file: steering?.file ?? (steering && origin !== 'pair' ? UNNAMED_FILE : undefined) };
}

export function localModelFiles({ name, revision, adapter, adapterName }: ModelInfo): string[] {
  return [
    ...(isCommit(revision) ? [] : [`the model ${name} (hash ${revision})`]),
    ...(adapter && !isCommit(adapter) ? [`the adapter ${adapterName} (hash ${adapter})`] : []),
  ];
}

/** What a rerun needs that neither the scene, the app nor the hub has. */
export function neededFiles({ model, runs, settings }: Scene): string[] {
  const lacksDelta = (run: Run): boolean =>
    run.settings.layer === settings.layer &&
    !!run.steering?.norm &&
    !run.steering.delta &&
    !isStarter(run.steering.file?.hash);
  const file = { trigger: 'the trigger', vector: 'the control vector' }[settings.source as string];
  const plugins = new Set(settings.plugins?.map((entry) => `the plug-in ${entry.file} (hash ${entry.hash})`));
  return [
    ...(model ? localModelFiles(model) : []),
    ...(file && runs.some(lacksDelta) ? [file] : []),
    ...(settings.probe && readsProbe(methodOf(settings)) ? [`the probe ${settings.probe.name}`] : []),
    ...plugins,
  ];
}

/** The tab that shows a method's runs. Cases shows those that have none of their own. */
export function tabFor(settings: Settings): string {
  const { gated, steers, endsThinking } = methodOf(settings);
  if (settings.plugins) return 'cases';
  return steers ? 'steer' : gated || endsThinking ? 'deliberate' : 'cases';
}
