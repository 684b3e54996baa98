/** Finds the way back to the model that made a link, a case or a log. */
import { isCommit, type ModelInfo, type Weights, WEIGHTS } from '../core/model-info.ts';
import { localModelFiles } from '../share/snapshot.ts';
import type { ModelChoice, Origin } from '../worker/model-files.ts';

/** A file that is quantized already keeps its own type, unless it ran "as f32". */
const weightsFor = ({ weights }: ModelInfo): Weights =>
  WEIGHTS.find((known) => weights.endsWith(known)) ?? 'q8';

function hubAdapter({ adapter, adapterName }: ModelInfo): Origin | undefined {
  return adapter && adapterName && isCommit(adapter) ? { id: adapterName, revision: adapter } : undefined;
}

/** The choice that loads this model. Undefined where the hub can't give it. */
export function choiceFor(model: ModelInfo): ModelChoice | undefined {
  if (model.server) return { id: model.name, isServed: true, weights: weightsFor(model), backend: 'auto' };
  if (localModelFiles(model).length > 0) return undefined;
  return {
    id: model.name,
    revision: model.revision,
    adapter: hubAdapter(model),
    weights: weightsFor(model),
    backend: model.backend === 'wasm' ? 'wasm' : 'auto',
  };
}

/** An origin without a revision gets one only when it loads, so its name has to do. */
function mayBe(origin: Origin | undefined, name: string | undefined, revision: string | undefined): boolean {
  if (!origin || !revision) return !origin && !revision;
  return origin.id === name && (origin.revision ?? revision) === revision;
}

/**
 * The change that brings `choice` closest to `model`, or undefined where it needs none. What came from
 * files is left for the user to pick.
 */
export function changeTowards(model: ModelInfo, choice: ModelChoice): Partial<ModelChoice> | undefined {
  const { name, revision } = model;
  if (model.server) return choice.isServed && choice.id === name ? undefined : choiceFor(model);
  const weights = weightsFor(model);
  const hasAdapter = mayBe(choice.adapter, model.adapterName, model.adapter);
  if (!choice.isServed && mayBe(choice, name, revision) && hasAdapter && choice.weights === weights)
    return undefined;
  return {
    ...(isCommit(revision) && { id: name, revision }),
    adapter: hubAdapter(model) ?? (hasAdapter ? choice.adapter : undefined),
    weights,
  };
}
