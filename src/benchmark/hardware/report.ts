/** The hardware check's one file. */
import type { Comparison } from './compare.ts';
import type { GpuBackend } from './steps.ts';

export interface Rate {
  tokensPerSecond: number;
  /** In each timed round. */
  tokens: number;
  rounds: number;
}

/** What a step's process tells as it goes, so that one which is stopped has still told something. */
export interface Findings {
  /** Why the step failed. */
  fault?: string;
  /** Why this machine can't run the step. */
  obstacle?: string;
  lacks?: string[];
  runtime?: string;
  bytes?: number;
  generateSeconds?: number;
  loadSeconds?: number;
  comparison?: Comparison;
  decode?: Rate;
  prefill?: Rate;
}

export interface StepResult extends Omit<Findings, 'fault' | 'obstacle' | 'lacks'> {
  name: string;
  /** "unfinished" ran out of time, and keeps what it had found. */
  status: 'passed' | 'failed' | 'unfinished' | 'skipped';
  reason?: string;
  seconds?: number;
  /** The end of what a failed step printed. */
  log?: string;
}

export interface HardwareReport {
  version: 1;
  /** "partial": nothing failed, but not all was run. "unavailable": the backend did not start. */
  verdict: 'passed' | 'partial' | 'failed' | 'unavailable';
  backend: GpuBackend;
  started: string;
  seconds: number;
  limitSeconds: number;
  machine: { system: string; node: string; processor: string; cores: number; memory: number; gpus: string[] };
  /** The device that computed, where Vulkan's loader tells. */
  adapter?: { name: string; driver: string; software: boolean };
  /** The drivers and libraries that the machine lacks, also those that the bundle stood in for. */
  lacks: string[];
  steps: StepResult[];
}

export function verdictOf(steps: StepResult[]): HardwareReport['verdict'] {
  const statuses = new Set(steps.map(({ status }) => status));
  if (statuses.has('failed')) return 'failed';
  if (steps.every(({ status }) => status === 'skipped')) return 'unavailable';
  return statuses.size === 1 && statuses.has('passed') ? 'passed' : 'partial';
}

export function describeStep({ name, status, reason, comparison, decode, prefill }: StepResult): string {
  const speed = (what: string, rate?: Rate): string | undefined =>
    rate && `${what} ${Number(rate.tokensPerSecond.toPrecision(3))} tokens/s`;
  const error = comparison && Math.max(comparison.plainError, comparison.steeredError).toExponential(1);
  const details = [
    error && `${error} nats from the CPU`,
    speed('decode', decode),
    speed('prefill', prefill),
    reason,
  ];
  return `${status.padEnd(10)}  ${name.padEnd(12)}  ${details.filter(Boolean).join('; ')}`.trimEnd();
}
