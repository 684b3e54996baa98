import { UserError } from '../core/errors.ts';
import { HUB_FILE } from '../share/site.ts';

/** A file in `public/`. `site` is the page's address, which a worker can't know. */
export async function fetchPublic(path: string, site: string): Promise<Response> {
  const failed = (cause: string): UserError =>
    new UserError('download-failed', `${path} could not be fetched (${cause}).`);
  const response = await fetch(new URL(path, site)).catch(() => {
    throw failed('the server does not answer');
  });
  if (!response.ok) throw failed(`HTTP ${response.status}`);
  return response;
}

export async function fetchPublicText(path: string, site: string): Promise<string> {
  return (await fetchPublic(path, site)).text();
}

/** Where a site says that models come from, and the names of the judge and the model that it lends. */
interface Offers {
  endpoint: string;
  judge?: string;
  served?: string;
}

export async function fetchOffers(site: string): Promise<Offers> {
  return (await (await fetchPublic(HUB_FILE, site)).json()) as Offers;
}

/** The model that `serve --server` lends this site. Undefined where it has none. */
export async function servedModelName(site: string): Promise<string | undefined> {
  return (await fetchOffers(site)).served;
}
