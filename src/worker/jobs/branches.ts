/** The jobs that carry on from a token of a reply. */
import { alternativesAt, growBranch, type Grown, type Place, resample } from '../../branching/grow.ts';
import type { Draw, Fork } from '../../branching/tree.ts';
import type { RunToken, Steering } from '../../core/run.ts';
import { openLab } from '../../lab/open.ts';
import type { Lab } from '../../methods/lab.ts';
import { browserHost, type SteeringInputs } from '../host.ts';
import type { JobContext } from '../job.ts';

export interface PlaceRequest extends SteeringInputs {
  place: Place;
  carried?: Steering;
}

export async function labFor(
  { trigger, vector, carried }: SteeringInputs & { carried?: Steering },
  signal: AbortSignal,
): Promise<Lab> {
  return { ...(await openLab(browserHost(), { trigger, vector }, { signal })), carried };
}

export async function alternatives(
  request: PlaceRequest & { index: number },
  { signal }: JobContext,
): Promise<RunToken['top']> {
  return alternativesAt(await labFor(request, signal), request.place, request.index, { signal });
}

export async function branch(
  request: PlaceRequest & { fork: Fork },
  { signal, onUpdate }: JobContext<Grown>,
): Promise<Grown> {
  return growBranch(await labFor(request, signal), request.place, request.fork, { signal, onUpdate });
}

export async function draw(
  request: PlaceRequest & { points: number[]; count: number },
  { signal, onUpdate }: JobContext<Draw[]>,
): Promise<Draw[]> {
  return resample(await labFor(request, signal), request.place, request, { signal, onUpdate });
}
