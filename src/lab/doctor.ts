import { accessSync, constants, existsSync, statfsSync } from 'node:fs';
import { availableParallelism, cpus, totalmem } from 'node:os';
import path from 'node:path';
import { messageOf } from '../core/errors.ts';
import { type Backend, BACKENDS } from '../core/model-info.ts';
import { formatBytes } from '../core/progress.ts';
import { findFault } from '../gpu/check/check.ts';
import { openNodeRuntime } from '../gpu/runtimes/node.ts';
import { diskError } from '../io/disk.ts';
import { hubSettings } from '../io/node-hub.ts';
import { cacheFolder, packageRoot } from '../io/node-paths.ts';

export interface Finding {
  name: string;
  ok: boolean;
  detail: string;
}

async function backendFinding(backend: Backend): Promise<Finding> {
  const name = `Backend ${backend}`;
  try {
    const runtime = await openNodeRuntime(backend);
    const fault = await findFault(runtime, 'llama64');
    const slower = runtime.simd?.without ? `, but without ${runtime.simd.without}` : '';
    return { name, ok: !fault, detail: fault ?? `${runtime.device}; gives the known answers${slower}` };
  } catch (error) {
    return { name, ok: false, detail: messageOf(error) };
  }
}

function folderFinding(name: string, folder: string): Finding {
  let existing = folder;
  while (!existsSync(existing) && existing !== path.dirname(existing)) existing = path.dirname(existing);
  try {
    accessSync(existing, constants.W_OK);
  } catch (error) {
    return { name, ok: false, detail: messageOf(diskError('write', folder, error)) };
  }
  const { bavail, bsize } = statfsSync(existing);
  return { name, ok: bavail * bsize > 2e9, detail: `${folder}, ${formatBytes(bavail * bsize)} free` };
}

/** What this machine can run. It makes no request, and never shows a token. */
export async function examine(pythonVersion: string | undefined): Promise<Finding[]> {
  const hub = await hubSettings();
  const built = existsSync(path.join(packageRoot(), 'dist', 'app', 'index.html'));
  const backends: Finding[] = [];
  for (const backend of BACKENDS) backends.push(await backendFinding(backend));
  const fact = (name: string, detail: string): Finding => ({ name, ok: true, detail });
  return [
    fact('System', `${process.platform} ${process.arch}, Node ${process.versions.node}`),
    fact(
      'Processor',
      `${cpus()[0]?.model ?? 'unknown'}, ${availableParallelism()} cores, ${formatBytes(totalmem())} of memory`,
    ),
    ...backends,
    fact('Hub', hub.offline ? 'offline' : `${hub.endpoint}, ${hub.token ? 'with a' : 'no'} token`),
    folderFinding('Downloads', hub.cache),
    folderFinding('Prepared weights', cacheFolder()),
    { name: 'Playground', ok: built, detail: built ? 'built' : 'not built: run npm run build' },
    {
      name: 'Training',
      ok: pythonVersion !== undefined,
      detail: pythonVersion ?? 'needs uv or Python; all else runs without',
    },
  ];
}
