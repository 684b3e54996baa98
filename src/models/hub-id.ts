const ADDRESS = /^(?:https?:\/\/)?(?:huggingface|hf)\.co\/([^/?#]+\/[^/?#]+)([^?#]*)/i;
const GGUF_FILE = /^\/(?:blob|resolve)\/main\/([\w.-]+)\.gguf$/i;

/** People copy a model's address as often as its id. An address that says more than an id can is left as typed. */
export function hubIdOf(typed: string): string {
  const [, id, rest = ''] = ADDRESS.exec(typed.trim()) ?? [];
  if (id && /^(\/tree\/main)?\/?$/.test(rest)) return id;
  const file = GGUF_FILE.exec(rest)?.[1];
  return file ? `${id}:${file}` : typed.trim();
}
