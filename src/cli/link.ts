import { type Command, InvalidArgumentError } from 'commander';
import type { Run } from '../core/run.ts';
import { HOST, PORT } from '../server/address.ts';
import { encodeLink, SHAREABLE_LENGTH } from '../share/link.ts';
import { neededFiles, snapshotOf, tabFor } from '../share/snapshot.ts';
import { printNote } from './print.ts';

const LOCAL_SITE = `http://${HOST}:${PORT}/`;

export interface LinkFlags {
  link?: boolean;
  site?: string;
}

function parseSite(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol))
    throw new InvalidArgumentError('Give the address of the page, with its https://.');
  // Without any password or query that the address came with.
  return url.origin + url.pathname;
}

export function addLinkOptions(command: Command): Command {
  return command
    .option('--link', 'also print a link that shows the result in the page')
    .option(
      '--site <url>',
      `the page that the link opens; implies --link (default: ${LOCAL_SITE})`,
      parseSite,
    );
}

export async function linkTo(run: Run, site = LOCAL_SITE): Promise<string> {
  const { model, question, settings } = run;
  const scene = { model, question, settings, runs: [run], signals: [settings.signal] };
  const link = site + (await encodeLink({ tab: tabFor(settings), snapshot: snapshotOf(scene) }));
  const needed = neededFiles(scene);
  if (needed.length > 0) printNote(`To rerun the link, its receiver needs ${needed.join(' and ')}.`);
  if (link.length > SHAREABLE_LENGTH)
    printNote(`The link has ${link.length} characters. It opens, but a chat app may cut it short.`);
  return link;
}
