/** What would have happened otherwise: branches that leave a reply at some token, and samples drawn from one. */
import { z } from 'zod';
import { fingerprint } from '../core/hash.ts';
import { gradeSchema, ghostSchema, type Phase, type Run } from '../core/run.ts';
import { MAX_PREFILL_LENGTH, MAX_SAMPLES } from '../core/settings.ts';
import { recipeOf } from '../methods/identity.ts';
import { methodOf, TRAIT_SETTINGS } from '../methods/table.ts';
import { withTokens } from '../prompting/turn.ts';
import { wholeDraft } from '../utd/replay.ts';

/** Of a document, a link or a case. A draw of samples counts as one. */
export const MAX_BRANCHES = 64;
export const MAX_BRANCH_NAME = 60;

/** Where a reply is left, and what is forced there: a text, a token, the end of the thinking, or nothing. */
const forkSchema = z.object({
  /** How many of the parent's tokens are kept, with those that it kept itself. */
  at: z.int().nonnegative(),
  text: z.string().max(MAX_PREFILL_LENGTH).optional(),
  token: z.int().nonnegative().optional(),
  endsThinking: z.boolean().optional(),
});
export type Fork = z.infer<typeof forkSchema>;

const sampleSchema = z.object({
  /** What follows the fork. */
  text: z.string(),
  tokens: z.int().nonnegative(),
  grade: gradeSchema,
});
export type Sample = z.infer<typeof sampleSchema>;

const drawSchema = z.object({
  at: forkSchema.shape.at,
  temperature: z.number(),
  samples: z.array(sampleSchema).max(MAX_SAMPLES),
});
export type Draw = z.infer<typeof drawSchema>;

export const branchSchema = z.object({
  id: z.string().max(100),
  name: z.string().max(MAX_BRANCH_NAME),
  /** The `rootKey` of the reply at the root of its tree. */
  root: z.string(),
  /** Absent where it leaves that reply itself. */
  parent: z.string().optional(),
  fork: forkSchema,
  /** The tokens after the fork, forced ones first. Its `thinking` and `belief` count from the root's first token. */
  rest: ghostSchema,
  grade: gradeSchema.optional(),
  /** In place of one continuation: many from the fork, and perhaps many from the end of its sentence. */
  draws: z.array(drawSchema).min(1).max(2).optional(),
  /** Still being written, or stopped. */
  unfinished: z.boolean().optional(),
  /** Made elsewhere, and opened here. */
  recorded: z.boolean().optional(),
});
export type Branch = z.infer<typeof branchSchema>;

/** One of a run's phases, as the root of a tree. A draft counts whole, wherever it was halted. */
export interface Root {
  run: Run;
  index: number;
}

export const rootPhase = ({ run, index }: Root): Phase =>
  index === 0 ? wholeDraft(run)! : run.phases[index]!;

/** Equal for the phases of a document's runs that are one reply, as a draft is under every τ. */
export function rootKey(root: Root): string {
  const { run, index } = root;
  const { steers, replacesFirst, reasons } = methodOf(run.settings);
  const isSteered = steers && run.steering?.norm && (index > 0 || replacesFirst);
  return fingerprint({
    reply: rootPhase(root).text,
    ...(isSteered
      ? {
          steering: TRAIT_SETTINGS.steers.flatMap((name) => run.settings[name] ?? []),
          file: recipeOf(run).file?.hash,
        }
      : { before: run.phases.slice(0, index).map(({ text }) => text), reasons }),
  });
}

export const rootsIn = (run: Run): Root[] => run.phases.map((_, index) => ({ run, index }));

/** The branches of these runs' replies. */
export function grownFrom(runs: readonly Run[], branches: readonly Branch[]): Branch[] {
  const keys = new Set(runs.flatMap(rootsIn).map(rootKey));
  return branches.filter(({ root }) => keys.has(root));
}

/** A branch after its ancestors. Empty for the root. */
export function pathTo<Node extends Pick<Branch, 'id' | 'parent'>>(
  branches: readonly Node[],
  id?: string,
): Node[] {
  const branch = branches.find((each) => each.id === id);
  return branch ? [...pathTo(branches, branch.parent), branch] : [];
}

/** The whole reply at the end of a path, from the root's first token. */
export function replyAlong(root: Phase, path: readonly Branch[]): Phase {
  return path.reduce((parent, { fork: { at }, rest }) => {
    const belief = rest.belief && [
      ...(parent.belief ?? []).filter((point) => point.at <= at),
      ...rest.belief,
    ];
    return withTokens(parent, { ...rest, tokens: [...parent.tokens.slice(0, at), ...rest.tokens], belief });
  }, root);
}

/** Without a branch and all that grew from it. */
export function pruned(branches: readonly Branch[], id: string): Branch[] {
  return branches.filter((branch) => !pathTo(branches, branch.id).some((step) => step.id === id));
}

/** What is wrong with stored branches, if anything. `lengths` has the tokens of each reply, by its `rootKey`. */
export function treeFault(
  branches: readonly Branch[],
  lengths: ReadonlyMap<string, number>,
): string | undefined {
  const seen = new Map<string, Branch>();
  for (const branch of branches) {
    const { id, name, root, fork, draws = [] } = branch;
    const parent = branch.parent === undefined ? undefined : seen.get(branch.parent);
    const length = parent ? parent.fork.at + parent.rest.tokens.length : lengths.get(root);
    if (seen.has(id)) return `two branches have the id of “${name}”`;
    if (branch.parent !== undefined && parent?.root !== root)
      return `the branch “${name}” has lost its parent`;
    if (length === undefined) return `the branch “${name}” belongs to none of the replies`;
    if ([fork, ...draws].some(({ at }) => at > length))
      return `the branch “${name}” starts after the end of its parent`;
    seen.set(id, branch);
  }
  return undefined;
}
