/** Loads the plug-ins that a user names. Nothing else in thinktwice imports a user's code. */
import path from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { messageOf, UserError } from '../core/errors.ts';
import { fingerprint } from '../core/hash.ts';
import { regularFileSource } from '../io/disk-store.ts';
import { expandHome } from '../io/node-paths.ts';
import { readText } from '../io/source.ts';
import { joinPlugins, type Plugin, type Plugins, type PluginSource } from '../methods/plugins.ts';

/** A module's file, or what it would export. */
export type GivenPlugin = string | URL | Plugin;

async function sourceOf(given: GivenPlugin, index: number): Promise<PluginSource> {
  if (typeof given !== 'string' && !(given instanceof URL)) {
    const text = JSON.stringify(given, (_, value: unknown) =>
      typeof value === 'function' ? String(value) : value,
    );
    return { plugin: given, file: `plugins[${index}]`, hash: fingerprint(text) };
  }
  const place = given instanceof URL || given.startsWith('file:') ? fileURLToPath(given) : expandHome(given);
  const file = path.basename(place);
  // Git changes line ends on Windows, and the code stays the same.
  const hash = fingerprint((await readText(await regularFileSource(place))).replaceAll('\r\n', '\n'));
  try {
    // Node keeps a module by its address, and would give an edited file's old code.
    const module = (await import(`${pathToFileURL(place).href}?${hash}`)) as { default?: unknown };
    return { plugin: module.default, file, hash };
  } catch (error) {
    throw new UserError('plugin-failed', `The plug-in ${place} did not load: ${messageOf(error)}`, {
      cause: error,
    });
  }
}

export async function loadPlugins(given: readonly GivenPlugin[] = []): Promise<Plugins | undefined> {
  if (given.length === 0) return undefined;
  const sources = await Promise.all(given.map(sourceOf));
  // A file that is named twice is one plug-in.
  return joinPlugins([...new Map(sources.map((source) => [source.hash, source])).values()]);
}
