const ADDRESS = /^(?:https?:\/\/)?(?:huggingface|hf)\.co\/([^/?#]+\/[^/?#]+)([^?#]*)/i;
const GGUF_FILE = /^\/(?:blob|resolve)\/main\/([\w.-]+)\.gguf$/i;

/** People copy a model's address as often as its id. An address that says more than an id can is left as typed. */
export function hubIdOf(typed: string): string {
  const [, id, rest = ''] = ADDRESS.exec(typed.trim()) ?? [];
  if (id && /^(\/tree\/main)?\/?$/.test(rest)) return id;
  const file = GGUF_FILE.exec(rest)?.[1];
  return file ? `${id}:${file}` : typed.trim();
}

const PREBUILT = /^mlc-ai\/(.+-(q\df\d\d(?:_\d)?)-MLC)$/;

/** A hub id such as "mlc-ai/Llama-3.2-1B-Instruct-q4f16_1-MLC" names a model that WebLLM runs. */
export function prebuiltOf(id: string): { modelId: string; weights: string } | undefined {
  const [, modelId, weights] = PREBUILT.exec(id) ?? [];
  return modelId && weights ? { modelId, weights } : undefined;
}

/** The build for a GPU that has no 16-bit floats. */
export function withoutFloat16(id: string): string {
  return prebuiltOf(id) ? id.replace('f16', 'f32') : id;
}
