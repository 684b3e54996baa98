import { openLab } from '../../lab/open.ts';
import { resolveSettings } from '../../methods/settings.ts';
import { Session } from '../../prompting/session.ts';
import { checkExportable, writeControlVector } from '../../steering/control-vector-file.ts';
import { deltaFor } from '../../steering/delta.ts';
import { steerOf } from '../../steering/vectors.ts';
import { browserHost, currentLab } from '../host.ts';
import type { JobContext } from '../job.ts';
import type { AskRequest } from './ask.ts';

/** The Δ that `ask` steers with for the same request: rounded to f16, and before α. */
export async function delta(request: AskRequest, { signal }: JobContext): Promise<Float32Array> {
  const lab = await openLab(browserHost(), request, { signal });
  const settings = resolveSettings(request.settings, lab.engine.info, lab);
  return (await deltaFor(new Session(lab, request.question, settings, { signal }))).delta;
}

/** That request's α·Δ, as a GGUF control vector. */
export async function exportVector(request: AskRequest, context: JobContext): Promise<Blob> {
  checkExportable([request.settings.layer]);
  const { layer, vector } = steerOf(await delta(request, context), request.settings, 0);
  const file = writeControlVector(new Map([[layer, vector]]), currentLab().engine.info.architecture);
  return new Blob([file as Uint8Array<ArrayBuffer>]);
}
