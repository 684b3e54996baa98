/** Runs the kernels as machine code, on Linux on x64. */
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type * as Koffi from 'koffi';
import { UserError } from '../../../core/errors.ts';
import { MAX_PAGES } from '../assembler.ts';
import { WASM } from '../body.ts';
import { int } from '../instructions.ts';
import { type Native, PAGE_BYTES, type Threads } from '../machine.ts';
import { compile, type Processor } from './compile.ts';

const require = createRequire(import.meta.url);

const AVX2 = { lanes: 8, vectorRegisters: 16, isNative: true };
const AVX512 = { lanes: 16, vectorRegisters: 32, isNative: true };
const AVX512_FLAGS = ['avx512f', 'avx512bw', 'avx512vl'];

/** The fastest first, each with the flags that Linux shows for it. */
export const PROCESSORS: (Processor & { flags: string[] })[] = [
  { name: 'AVX-512 VNNI', ...AVX512, hasVnni: true, flags: [...AVX512_FLAGS, 'avx512_vnni'] },
  { name: 'AVX-512', ...AVX512, hasVnni: false, flags: AVX512_FLAGS },
  { name: 'AVX2 VNNI', ...AVX2, hasVnni: true, flags: ['avx2', 'avx_vnni'] },
  { name: 'AVX2', ...AVX2, hasVnni: false, flags: ['avx2'] },
];

export function processorsHere(): Processor[] {
  if (process.platform !== 'linux' || process.arch !== 'x64') return [];
  const present = /^flags\s*:(.*)/m.exec(readFileSync('/proc/cpuinfo', 'utf8'))?.[1]?.split(' ') ?? [];
  return PROCESSORS.filter(({ flags }) => flags.every((flag) => present.includes(flag)));
}

const [READ, WRITE, EXECUTE] = [1, 2, 4];
const PRIVATE_AND_ANONYMOUS = 0x22;
const HUGE_PAGES = 14;
export const KERNEL_ARGUMENTS = ['uint32_t', 'uint32_t', 'uint32_t'];

export const koffiPath = (): string => require.resolve('koffi');

/** Throws where the optional package that calls machine code is missing. */
export function nativeFor(processor: Processor): Native {
  const koffi = require('koffi') as typeof Koffi;
  const libc = koffi.load(null);
  const mmap = libc.func('void *mmap(void *, size_t, int, int, int, long)');
  const munmap = libc.func('int munmap(void *, size_t)');
  const mprotect = libc.func('int mprotect(void *, size_t, int)');
  const madvise = libc.func('int madvise(void *, size_t, int)');
  return {
    target: processor,
    load(kernels, memory) {
      // A shared memory never moves, and all that it may grow to is reserved from the start.
      const base = koffi.address(new Uint8Array(memory.buffer));
      madvise(base, MAX_PAGES * PAGE_BYTES, HUGE_PAGES);
      const code = compile(
        (body) =>
          kernels.forEach((write, index) => body.if(int.equal(body.kernel, index), () => write(body))),
        processor,
        base,
      );
      const entry = mmap(null, code.length, READ | WRITE, PRIVATE_AND_ANONYMOUS, -1, 0) as bigint;
      if (BigInt.asIntN(64, entry) === -1n) throw new Error('there is no memory for its machine code');
      new Uint8Array(koffi.view(entry, code.length)).set(code);
      if (mprotect(entry, code.length, READ | EXECUTE) !== 0)
        throw new Error('this system bars its machine code');
      const run = koffi.decode(entry, koffi.proto('void', KERNEL_ARGUMENTS));
      return { entry, run, free: () => void munmap(entry, code.length) };
    },
  };
}

/** For the best instructions that this processor has, or those that THINKTWICE_KERNELS names. None means WebAssembly. */
export function bestNative(): Pick<Threads, 'native' | 'without'> {
  const wanted = process.env.THINKTWICE_KERNELS;
  const targets = [...processorsHere(), WASM];
  const target = wanted
    ? targets.find(({ name }) => name.toLowerCase() === wanted.toLowerCase())
    : targets[0];
  if (!target) {
    const names = targets.map(({ name }) => name).join(', ');
    throw new UserError('bad-input', `THINKTWICE_KERNELS is "${wanted}". This machine has: ${names}.`);
  }
  try {
    return { native: target.isNative ? nativeFor(target as Processor) : undefined };
  } catch (cause) {
    // The package is optional, and WebAssembly gives the same results.
    if (!wanted) return { without: `${target.name}, since the package koffi did not load` };
    throw new UserError(
      'backend-unavailable',
      `${target.name} needs the package koffi, which did not load.`,
      { cause },
    );
  }
}
