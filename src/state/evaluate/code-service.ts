import { expose } from 'comlink';
import type { CodeRunner } from '../../grading/code/runner.ts';
import type { CodeService } from '../../worker/host.ts';
import { failureOf } from '../../worker/job.ts';

let runner: CodeRunner | undefined;
let jobEnded: AbortSignal | undefined;
let channel: BroadcastChannel | undefined;

const service: CodeService = async (program) => {
  const signal = jobEnded;
  try {
    const { openBrowserCodeRunner } = await import('../../grading/code/browser-runner.ts');
    return { verdict: await (runner ??= openBrowserCodeRunner())(program, signal) };
  } catch (error) {
    return { failure: failureOf(error) };
  }
};

/** Runs the worker's Python programs until `signal` aborts. Returns the name of this page's channel. */
export function serveCode(signal: AbortSignal): string {
  jobEnded = signal;
  if (!channel) expose(service, (channel = new BroadcastChannel(`thinktwice-code-${crypto.randomUUID()}`)));
  return channel.name;
}
