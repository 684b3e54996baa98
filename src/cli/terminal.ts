/**
 * All that the process writes to standard output and error passes through here, so that text from a file, a
 * server or a model can't move the cursor, recolour the terminal or reorder a line, whoever prints it.
 */
import { Console } from 'node:console';
import { fstatSync, writeFileSync } from 'node:fs';
import { Writable } from 'node:stream';
import { describeProgress, paceMeter, type Progress } from '../core/progress.ts';
import type { Monitor } from '../lab/open.ts';
import { oneLine, printable } from '../report/escape.ts';

type Output = typeof process.stdout | typeof process.stderr;

/** The controls that `JSON.stringify` leaves as they are. As JSON's own escapes they are inert, and read back whole. */
const RAW_IN_JSON = /[\x7F-\x9F\u202A-\u202E\u2066-\u2069]/g;

const jsonEscape = (character: string): string =>
  `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** For our own colours and cursor moves. Any other text in `styled` must be `printable` already. */
export function writeStyled(stream: Output, styled: string): void {
  Writable.prototype.write.call(stream, styled, 'utf8');
}

export function guardOutput(): void {
  for (const stream of [process.stdout, process.stderr]) {
    const write = stream.write.bind(stream) as (text: string, ...rest: unknown[]) => boolean;
    stream.write = (chunk: string | Uint8Array, ...rest: unknown[]) =>
      write(printable(Buffer.from(chunk).toString().replace(RAW_IN_JSON, jsonEscape)), ...rest);
  }
  // The console's own colours would be taken for a stranger's.
  globalThis.console = new Console({ stdout: process.stdout, stderr: process.stderr, colorMode: false });

  // Node takes a short write to a file for a whole one, so a disk that fills up would cut the output silently.
  if (!fstatSync(process.stdout.fd).isFile()) return;
  process.stdout._write = (bytes: Uint8Array, _encoding, done) => {
    try {
      writeFileSync(process.stdout.fd, bytes);
    } catch (error) {
      return done(error as Error);
    }
    done();
  };
}

export const printNote = (note: string): void => console.error(oneLine(note));

/** Shows progress on standard error: one line that updates on a terminal, a line now and then in a log. */
export function progressPrinter(): (progress: Progress) => void {
  const { stderr } = process;
  const interval = stderr.isTTY ? 100 : 5000;
  const pace = paceMeter();
  let shown = { label: '', time: 0 };
  return (progress) => {
    const line = oneLine(`${progress.label} ${describeProgress(progress, pace(progress))}`).trim();
    const finished = progress.done >= progress.total;
    if (!finished && progress.label === shown.label && Date.now() - shown.time < interval) return;
    shown = { label: progress.label, time: Date.now() };
    if (!stderr.isTTY) stderr.write(`${line}\n`);
    else writeStyled(stderr, finished ? `\r\x1b[K${line}\n` : `\r\x1b[K${line.slice(0, stderr.columns - 1)}`);
  };
}

/** Shows the progress and the notes of a task on standard error. */
export function printing(): Required<Omit<Monitor, 'signal'>> {
  return { onProgress: progressPrinter(), onNote: printNote };
}
