import type { Machine } from './machine.ts';

/** Floats in a machine's memory, a row for each token. */
export interface Rows {
  address: number;
  /** In bytes. */
  stride: number;
}

/** A tile or a vector may run past a row's end by less than this many values. */
const SLACK = 32;

export function allocateRows(machine: Machine, rows: number, width: number): Rows {
  const stride = 4 * SLACK * (Math.ceil(width / SLACK) + 1);
  return { address: machine.allocate(rows * stride), stride };
}

export function rowsFrom({ address, stride }: Rows, row: number): Rows {
  return { address: address + row * stride, stride };
}
