import { expose } from 'comlink';
import type { CodeRunner } from '../../tasks/code/runner.ts';
import type { CodeService } from '../../worker/graders.ts';
import { failureOf } from '../../worker/job.ts';

let runner: CodeRunner | undefined;

/** Runs the worker's Python programs until `signal` aborts. Returns the name of the channel. */
export function serveCode(signal: AbortSignal): string {
  const channel = new BroadcastChannel(`thinktwice-code-${crypto.randomUUID()}`);
  const service: CodeService = async (program) => {
    try {
      const { openBrowserCodeRunner } = await import('../../tasks/code/browser-runner.ts');
      return { verdict: await (runner ??= openBrowserCodeRunner())(program, signal) };
    } catch (error) {
      // A closed channel takes no reply, and the worker no longer waits for one.
      return signal.aborted ? new Promise(() => undefined) : { failure: failureOf(error) };
    }
  };
  expose(service, channel);
  signal.addEventListener('abort', () => channel.close());
  return channel.name;
}
