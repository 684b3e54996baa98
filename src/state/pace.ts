/** How long the loaded model takes over pairs, from a short timing on this device. */
import { useEffect } from 'react';
import { useModel } from './model.ts';
import { useSettings } from './settings.ts';
import { createTask } from './task.ts';
import { runJob } from './worker-client.ts';

/** What the estimate takes a prompt and an answer to be, in tokens. */
export const TYPICAL = { prompt: 60, answer: 100 };

const paceTask = createTask();

function measure(): void {
  if (useModel.getState().pace || paceTask.useState.getState().running) return;
  void paceTask.start(async (watch) => {
    useModel.setState({ pace: await runJob('pace', undefined, watch) });
  });
}

/** The seconds that these many pairs take. Undefined until the model is loaded and timed. */
export function usePairSeconds(questions: number): number | undefined {
  const info = useModel((state) => state.info);
  const pace = useModel((state) => state.pace);
  const answer = Math.min(
    TYPICAL.answer,
    useSettings((settings) => settings.maxTokens),
  );
  useEffect(() => info && measure(), [info]);
  if (!pace || !info) return undefined;
  // Both prompts are read to answer, and again with their answers for Δ. The second quotes the first answer.
  const read = 2 * (2 * TYPICAL.prompt + answer) + 2 * answer;
  return questions * (read * pace.read + 2 * answer * pace.write);
}
