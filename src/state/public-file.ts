import { UserError } from '../core/errors.ts';

/** The text of a file in `public/`, wherever the site is hosted. */
export async function fetchPublicText(path: string): Promise<string> {
  const response = await fetch(`${import.meta.env.BASE_URL}${path}`);
  if (!response.ok)
    throw new UserError('download-failed', `${path} could not be fetched (HTTP ${response.status}).`);
  return response.text();
}
