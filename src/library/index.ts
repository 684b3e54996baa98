/** The entry of `import 'thinktwice'`. Its types come from types.ts alone, which keeps ours out of a user's build. */
import { deferredLab } from './lab.ts';
import * as reports from './report.ts';
import type { CallOptions, Lab, Log, OneOrMore, OpenOptions, Report, ReportOptions } from './types.ts';

export type { Chat, Message } from '../core/chat.ts';
export type { Context, Token } from '../core/engine.ts';
export { type ErrorCode, UserError } from '../core/errors.ts';
export type { ModelInfo } from '../core/model-info.ts';
export type { Progress } from '../core/progress.ts';
export type { Question } from '../core/question.ts';
export type { Belief, Grade, Phase, Run, Vote } from '../core/run.ts';
export type { Settings } from '../core/settings.ts';
export type { GraderDef } from '../grading/grade-text.ts';
export type { MethodDef, MethodSession } from '../methods/method.ts';
export type { Plugin } from '../methods/plugins.ts';
export type { Turn } from '../prompting/turn.ts';
export type { SignalDef } from '../utd/signals.ts';
export { RunError } from './ask.ts';
export type * from './types.ts';

/** Loads a model, after downloading what is missing. */
export async function open(options: OpenOptions = {}): Promise<Lab> {
  return deferredLab(options).load();
}

/** The shards and copies of one job become one `Log`, and other jobs stand beside it. */
export const readLogs: (files: OneOrMore<string>, options?: CallOptions) => Promise<Log[]> = reports.readLogs;

/** Tables and figures from logs alone, with no model. */
export const report: (files: OneOrMore<string>, options?: ReportOptions) => Promise<Report> = reports.report;
