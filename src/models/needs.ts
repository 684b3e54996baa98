import { UserError } from '../core/errors.ts';
import { WEIGHTS, type Weights } from '../core/model-info.ts';
import { formatBytes } from '../core/progress.ts';

/** The most bytes of weights on wasm in a browser, which ends a tab that takes much more. */
export const MAX_TAB_BYTES = 4.6e9;
const CACHE_BYTES = 0.3e9;

/** With a 32-bit scale for each block of 32; q4 leaves room for its 8-bit head. */
const BYTES_PER_WEIGHT: Record<Weights, number> = { f32: 4, q8: 1.125, q4: 0.7 };

/** What is known of a model before it is downloaded. */
export type KnownSize = { parameters: number } | { file: string; bytes: number };

/** Estimates, in bytes. */
export interface Needs {
  download: number;
  /** The weights as the engine keeps them. */
  prepared: number;
  /** What loading would add to the storage at its fullest. */
  storage: number;
  parameters: number;
}

/** Bits per weight in a GGUF file and once prepared, by the type in its name. Scales and 5- and 6-bit codes widen. */
const FILE_BITS: [RegExp, number, number][] = [
  [/Q4_0/i, 4.7, 5.5],
  [/Q4/i, 4.9, 6.9],
  [/Q5/i, 5.7, 10],
  [/Q6/i, 6.6, 10],
  [/Q8|^/i, 8.5, 9],
];

export function sizesOf(size: KnownSize, weights: Weights): Pick<Needs, 'parameters' | 'prepared'> {
  if ('parameters' in size)
    return { parameters: size.parameters, prepared: size.parameters * BYTES_PER_WEIGHT[weights] };
  const floatBits = /F(16|32)/i.exec(size.file)?.[1];
  if (floatBits) return sizesOf({ parameters: (8 * size.bytes) / Number(floatBits) }, weights);
  const [, inFile, prepared] = FILE_BITS.find(([type]) => type.test(size.file))!;
  const parameters = (8 * size.bytes) / inFile;
  return { parameters, prepared: parameters * (weights === 'f32' ? 4 : prepared / 8) };
}

/** Sizes at 4 bits, and those read from a file's name, may be this much too high. */
const ESTIMATE_SLACK = 1.2;

/** Refuses, from what is known before the download, a model whose weights wasm surely can't hold. */
export function checkWasmHolds(name: string, size: KnownSize, weights: Weights, room = MAX_TAB_BYTES): void {
  const bytesAt = (precision: Weights): number => sizesOf(size, precision).prepared;
  const isExact = 'parameters' in size && weights !== 'q4';
  if (bytesAt(weights) <= room * (isExact ? 1 : ESTIMATE_SLACK)) return;
  const fitting = WEIGHTS.find((precision) => bytesAt(precision) <= room);
  const most = (precision: Weights): string => (room / BYTES_PER_WEIGHT[precision] / 1e9).toFixed(1);
  const advice = fitting
    ? `Choose ${fitting}, which takes ${formatBytes(bytesAt(fitting))}`
    : `Choose a model of under ${most('q8')} billion parameters at q8 or ${most('q4')} billion at q4`;
  throw new UserError(
    'out-of-memory',
    `${name} takes about ${formatBytes(bytesAt(weights))}, and wasm has room for ${formatBytes(room)}. ` +
      `${advice}, or another backend.`,
  );
}

export function memoryNeed({ prepared }: Pick<Needs, 'prepared'>): number {
  return prepared + CACHE_BYTES;
}

export interface Room {
  onGpu: boolean;
  freeStorage?: number;
  /** The device's memory, which browsers tell roughly or not at all. */
  memory?: number;
}

/** Why a model will not run here; none where nothing is known against it. */
export function misfits(needs: Needs, { onGpu, freeStorage = Infinity, memory = Infinity }: Room): string[] {
  const checks: [boolean, string][] = [
    [
      !onGpu && needs.prepared > MAX_TAB_BYTES,
      `its weights take ${formatBytes(needs.prepared)}, and without a GPU a browser holds ${formatBytes(MAX_TAB_BYTES)}`,
    ],
    [
      memoryNeed(needs) > memory,
      `it needs about ${formatBytes(memoryNeed(needs))} of memory, and this device reports ${formatBytes(memory)}`,
    ],
    [
      needs.storage > freeStorage,
      `loading it needs about ${formatBytes(needs.storage)} of storage, and the browser reports ${formatBytes(freeStorage)} free`,
    ],
  ];
  return checks.filter(([fails]) => fails).map(([, reason]) => reason);
}
