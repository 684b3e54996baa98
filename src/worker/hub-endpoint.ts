import { HUB_FILE } from '../share/site.ts';
import { fetchPublicText } from './public-file.ts';

/** A built worker lies one folder below the page. */
const site = new URL(import.meta.env.DEV ? '/' : '../', location.href).href;

let endpoint: string | undefined;

/** Where the site says that models come from. */
export async function hubEndpoint(): Promise<string> {
  try {
    endpoint ??= (JSON.parse(await fetchPublicText(HUB_FILE, site)) as { endpoint: string }).endpoint;
  } catch {
    // A stored model needs no hub, and for any other the error will name this site as out of reach.
  }
  return new URL(endpoint ?? 'hub', site).href.replace(/\/$/, '');
}
