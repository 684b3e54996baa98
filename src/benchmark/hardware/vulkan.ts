/** On Linux WebGPU goes through Vulkan, whose loader tells what ONNX Runtime's binding does not: the adapter, and what is missing. */
import { existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { canLoad, unfoundIn } from '../../gpu/runtimes/libraries.ts';
import type { HardwareReport } from './report.ts';

/** Containers mount NVIDIA's driver here, where no loader looks. */
const MOUNTED_DRIVER = '/usr/local/nvidia/share';

function mountedDriver(): NodeJS.ProcessEnv {
  const manifest = `${MOUNTED_DRIVER}/vulkan/icd.d/nvidia_icd.json`;
  const { VK_DRIVER_FILES, VK_ICD_FILENAMES, __EGL_VENDOR_LIBRARY_FILENAMES: vendors } = process.env;
  if (VK_DRIVER_FILES || VK_ICD_FILENAMES || !existsSync(manifest)) return {};
  return {
    VK_ICD_FILENAMES: manifest,
    __EGL_VENDOR_LIBRARY_FILENAMES: vendors ?? `${MOUNTED_DRIVER}/glvnd/egl_vendor.d/10_nvidia.json`,
  };
}

/** The steps' environment. Those of the `spares` that the machine lacks are lent to it through `folder`. */
export function vulkanSetup(folder: string, spares?: string): { env: NodeJS.ProcessEnv; lent: string[] } {
  const lent = (spares ? readdirSync(spares) : []).filter((library) => !canLoad(library));
  mkdirSync(folder);
  for (const library of lent) symlinkSync(path.resolve(spares!, library), path.join(folder, library));
  const LD_LIBRARY_PATH = [process.env.LD_LIBRARY_PATH, folder].filter(Boolean).join(path.delimiter);
  return { env: { ...process.env, ...mountedDriver(), LD_LIBRARY_PATH }, lent };
}

export const LOADER_LOG = { VK_LOADER_DEBUG: 'error,warn,driver' };

export function readLoaderLog(log: string): Pick<HardwareReport, 'adapter' | 'lacks'> {
  const [, name, driver] = /Using "(.+)" with driver: "(.+)"/.exec(log) ?? [];
  const noDriver = /Found no drivers/i.test(log) ? ['a Vulkan driver'] : [];
  return {
    adapter: name && driver ? { name, driver, software: /llvmpipe|swiftshader/i.test(name) } : undefined,
    lacks: [...unfoundIn(log), ...noDriver],
  };
}
