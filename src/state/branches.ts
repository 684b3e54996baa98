/** A document's branches: growing, naming and pruning them. */
import { hasBelief } from '../belief/curve.ts';
import type { Place } from '../branching/grow.ts';
import {
  type Branch,
  type Fork,
  MAX_BRANCH_NAME,
  MAX_BRANCHES,
  pathTo,
  replyAlong,
  type Root,
  rootKey,
  rootPhase,
} from '../branching/tree.ts';
import { UserError } from '../core/errors.ts';
import { isSameModel, modelLabel } from '../core/model-info.ts';
import type { RunToken } from '../core/run.ts';
import { recipeOf } from '../methods/identity.ts';
import { methodOf } from '../methods/table.ts';
import type { PlaceRequest } from '../worker/jobs/branches.ts';
import { type DocumentStore, type PageDocument, runnerOf } from './document/store.ts';
import { inputsFor } from './runs.ts';
import { deltaOf } from './sources.ts';
import { runJob } from './worker-client.ts';

/** A token of a reply. `parent` is the id of the branch that wrote it, and `at` counts from the root's first token. */
export interface Spot {
  root: Root;
  parent?: string;
  at: number;
}

function requestFor(document: PageDocument, { root, parent }: Spot): PlaceRequest {
  const { run, index } = root;
  if (!isSameModel(run.model, runnerOf(document)))
    throw new UserError(
      'bad-input',
      `This text is by ${modelLabel(run.model)} at ${run.model.weights}, and another model is loaded. Run the question, then pick a token again.`,
    );
  const path = pathTo(document.branches, parent);
  const settings = { ...run.settings, belief: document.settings.belief && hasBelief(run.question) };
  const place: Place = {
    ...{ question: run.question, settings, index },
    path: path.map(({ fork }) => fork),
    before: run.phases.slice(0, index).map(({ text }) => text),
    tokens: replyAlong(rootPhase(root), path).tokens.map(({ text }) => text),
  };
  const { source } = settings;
  const delta = methodOf(settings).steers
    ? deltaOf(document, { source, trigger: recipeOf(run).file })
    : undefined;
  return { place, ...inputsFor(document, settings, delta) };
}

export function alternativesOf(
  document: DocumentStore,
  spot: Spot,
  signal: AbortSignal,
): Promise<RunToken['top']> {
  return runJob('alternatives', { ...requestFor(document.getState(), spot), index: spot.at }, { signal });
}

export function changeBranch(document: DocumentStore, id: string, change: Partial<Branch>): void {
  document.setState(({ branches }) => ({
    branches: branches.map((branch) => (branch.id === id ? { ...branch, ...change } : branch)),
  }));
}

type Work = (
  request: PlaceRequest,
  signal: AbortSignal,
  show: (part: Partial<Branch>) => void,
) => Promise<void>;

/** One at a time. A branch that is stopped keeps what it has, and one that never began goes. */
function add(
  document: DocumentStore,
  spot: Spot,
  start: Pick<Branch, 'name' | 'fork' | 'draws'>,
  work: Work,
): void {
  void document.getState().tasks.branch.start(async ({ signal }) => {
    const now = document.getState();
    if (now.branches.length >= MAX_BRANCHES)
      throw new UserError(
        'bad-input',
        `A question can have up to ${MAX_BRANCHES} branches. Prune some first.`,
      );
    const request = requestFor(now, spot);
    const id = crypto.randomUUID().slice(0, 8);
    const branch: Branch = {
      ...{ ...start, id, root: rootKey(spot.root), parent: spot.parent },
      name: start.name.slice(0, MAX_BRANCH_NAME),
      rest: { tokens: [], end: 'halted' },
      unfinished: true,
    };
    document.setState({ branches: [...now.branches, branch] });
    const pruning = new AbortController();
    const unsubscribe = document.subscribe(
      ({ branches }) => branches.some((each) => each.id === id) || pruning.abort(),
    );
    let hasBegun = false;
    try {
      await work(request, AbortSignal.any([signal, pruning.signal]), (part) => {
        hasBegun = true;
        changeBranch(document, id, part);
      });
      changeBranch(document, id, { unfinished: undefined });
    } finally {
      unsubscribe();
      if (!hasBegun)
        document.setState(({ branches }) => ({ branches: branches.filter((each) => each.id !== id) }));
    }
  });
}

export function addBranch(document: DocumentStore, spot: Spot, name: string, forced: Omit<Fork, 'at'>): void {
  const fork = { at: spot.at, ...forced };
  add(document, spot, { name, fork }, async (request, signal, onUpdate) =>
    onUpdate(await runJob('branch', { ...request, fork }, { signal, onUpdate })),
  );
}

/** Draws samples after each of these numbers of tokens. */
export function addDraws(
  document: DocumentStore,
  spot: Spot,
  name: string,
  points: number[],
  count: number,
): void {
  const draws = points.map((at) => ({ at, temperature: 0, samples: [] }));
  add(document, spot, { name, fork: { at: points[0]! }, draws }, async (request, signal, show) => {
    const onUpdate = (drawn: Branch['draws']): void => show({ draws: drawn });
    onUpdate(await runJob('draw', { ...request, points, count }, { signal, onUpdate }));
  });
}
