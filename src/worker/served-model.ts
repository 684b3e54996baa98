/** The model on the vLLM server that the companion lends the page. */
import type { Engine } from '../core/engine.ts';
import { UserError } from '../core/errors.ts';
import type { Watch } from '../core/progress.ts';
import { SERVED_MODEL_FILE, VLLM_ROUTE } from '../share/site.ts';
import type { ServedDescription } from '../vllm/description.ts';
import { site } from './model-files.ts';
import { fetchPublic, servedModelName } from './public-file.ts';

/** A browser opens six connections to one site, and the page needs one for its own files. */
const REQUESTS = 5;
/** Somebody is watching, and can run it again. */
const WAIT_SECONDS = 10;

export async function checkServed(name: string): Promise<void> {
  if ((await servedModelName(site)) === name) return;
  throw new UserError(
    'server-failed',
    `This page has no server for ${name}. Start it with “thinktwice serve --server URL”, or choose another model.`,
  );
}

export async function openServed(name: string, { signal }: Watch): Promise<Engine> {
  await checkServed(name);
  const [{ Connection }, { openVllm }, described] = await Promise.all([
    import('../vllm/connection.ts'),
    import('../vllm/open.ts'),
    fetchPublic(`${VLLM_ROUTE}/${SERVED_MODEL_FILE}`, site),
  ]);
  const connection = new Connection({ url: new URL(VLLM_ROUTE, site).href });
  const description = (await described.json()) as ServedDescription;
  return openVllm([connection], description, { requests: REQUESTS, waitSeconds: WAIT_SECONDS, signal });
}
