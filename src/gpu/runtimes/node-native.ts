import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import type * as Ort from 'onnxruntime-node';
import { packageRoot } from '../../io/node-paths.ts';

/** onnxruntime-node, or the spare that scripts/keep-native.js made before npm removed it. */
export async function importNative(): Promise<typeof Ort> {
  // Otherwise it keeps a device id, and reports each model that it loads to Microsoft.
  process.env.ORT_DISABLE_TELEMETRY ||= '1';
  try {
    return await import('onnxruntime-node');
  } catch (error) {
    const spare = path.join(packageRoot(), 'dist', 'native');
    if (!existsSync(spare)) throw error;
    return createRequire(import.meta.url)(spare) as typeof Ort;
  }
}
