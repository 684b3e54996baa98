/** The jobs that make a control vector, and save one. */
import type { Message } from '../../core/message.ts';
import type { ModelInfo } from '../../core/model-info.ts';
import { opfsStore } from '../../io/opfs-store.ts';
import { blobSource } from '../../io/source.ts';
import { contrastExamples, layersToMake, readExamples, type VectorOptions } from '../../lab/make-vector.ts';
import { checkVectorFits, type ControlVector, directionAt } from '../../steering/control-vector.ts';
import {
  checkExportable,
  readControlVector,
  type VectorFormat,
  vectorFileParts,
} from '../../steering/control-vector-file.ts';
import type { Contrast } from '../../steering/make/contrasts.ts';
import { currentLab } from '../host.ts';
import type { JobContext } from '../job.ts';
import { logSource } from '../log-files.ts';

export interface VectorRequest extends VectorOptions {
  name: string;
  /** Pairs, a file of them or of a log, or the path of a stored log. */
  from: Contrast[] | File | string;
}

/** It is read back from its file's bytes, so that a saved copy has the same hash and is the same vector. */
export async function makeVector(
  { name, from, ...options }: VectorRequest,
  watch: JobContext,
): Promise<{ vector: ControlVector; notes: Message[] }> {
  const examples = Array.isArray(from)
    ? contrastExamples({ contrasts: from, notes: [] }, options)
    : await readExamples(
        typeof from === 'string'
          ? { ...(await logSource(await opfsStore(), from)), name: 'this log' }
          : blobSource(from.name, from),
        options,
      );
  const { engine } = currentLab();
  const directions = await examples.directions(engine, layersToMake(options, engine.info), watch);
  const file = new Blob(vectorFileParts(directions, engine.info, 'safetensors') as BlobPart[]);
  const vector = await readControlVector(blobSource(name, file));
  return {
    vector: { ...vector, notes: [`From ${examples.summary}.`, ...vector.notes] },
    notes: examples.notes,
  };
}

/** All of a vector's directions, before any α. One that names no layer is saved for `layer`. */
export async function vectorFile(request: {
  vector: ControlVector;
  layer: number;
  model: ModelInfo;
  format: VectorFormat;
}): Promise<Blob> {
  const { vector, layer, model, format } = request;
  checkVectorFits(vector, model);
  const all = vector.anyLayer ? [[layer, directionAt(vector, layer)] as const] : [...vector.directions];
  if (all.length === 1) checkExportable([all[0]![0]], format);
  const directions = new Map(all.filter(([at]) => at > 0 || format !== 'gguf'));
  return new Blob(vectorFileParts(directions, model, format) as BlobPart[]);
}
