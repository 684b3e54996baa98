const PREBUILT = /^mlc-ai\/(.+-(q\df\d\d(?:_\d)?)-MLC)$/;

/** A hub id such as "mlc-ai/Llama-3.2-1B-Instruct-q4f16_1-MLC" names a model that WebLLM runs. */
export function prebuiltOf(id: string): { modelId: string; weights: string } | undefined {
  const [, modelId, weights] = PREBUILT.exec(id) ?? [];
  return modelId && weights ? { modelId, weights } : undefined;
}

/** The build for a GPU that has no 16-bit floats. */
export function withoutHalves(id: string): string {
  return prebuiltOf(id) ? id.replace('f16', 'f32') : id;
}
