/** The libraries between ONNX Runtime and a GPU's driver, which servers and containers often lack. */
import { existsSync } from 'node:fs';
import { machine } from 'node:os';
import path from 'node:path';
import { lddOf } from '../../src/gpu/runtimes/libraries.ts';
import { VULKAN_LOADER } from '../../src/gpu/runtimes/node.ts';

/** NVIDIA's Vulkan driver loads the others, even with no display. */
const WANTED = [VULKAN_LOADER, 'libEGL.so.1', 'libX11.so.6', 'libXext.so.6'];
/** Node needs these too, so a machine that runs it has them. */
const OF_THE_SYSTEM = /^(ld-|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so)/;

const FOLDERS = [
  ...(process.env.LD_LIBRARY_PATH?.split(':') ?? []),
  `/usr/lib/${machine()}-linux-gnu`,
  '/usr/lib64',
  '/usr/lib',
  // Debian's Chromium has a Vulkan loader of its own.
  '/usr/lib/chromium',
];

/** This machine's copies by their names, with what they need in turn, and the names that it has no copy of. */
export function findSpares(): { files: Map<string, string>; absent: string[] } {
  const files = new Map<string, string>();
  if (process.platform !== 'linux') return { files, absent: [] };
  for (const name of WANTED) {
    const file = FOLDERS.map((folder) => path.join(folder, name)).find(existsSync);
    if (!file) continue;
    files.set(name, file);
    for (const [, needed, place] of lddOf(file).matchAll(/(\S+) => (\/\S+)/g))
      if (!OF_THE_SYSTEM.test(path.basename(needed!))) files.set(needed!, place!);
  }
  return { files, absent: WANTED.filter((name) => !files.has(name)) };
}
