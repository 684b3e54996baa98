/** How long the loaded model takes over pairs, from a short timing on this device. */
import { useEffect } from 'react';
import { create } from 'zustand';
import type { ModelInfo } from '../core/model-info.ts';
import type { TokenPace } from '../worker/jobs/timing.ts';
import { useModel } from './model.ts';
import { useSettings } from './settings.ts';
import { createTask } from './task.ts';
import { runJob } from './worker-client.ts';

/** What the estimate takes a prompt and an answer to be, in tokens. */
export const TYPICAL = { prompt: 60, answer: 100 };

const usePace = create<{ model?: ModelInfo; pace?: TokenPace }>(() => ({}));
const paceTask = createTask();

function measure(model: ModelInfo): void {
  if (usePace.getState().model === model) return;
  usePace.setState({ model, pace: undefined });
  void paceTask.start(async (watch) => usePace.setState({ pace: await runJob('pace', undefined, watch) }));
}

/** The seconds that these many pairs take. Undefined until the model is loaded and timed. */
export function usePairSeconds(questions: number): number | undefined {
  const info = useModel((state) => state.info);
  const { model, pace } = usePace();
  const answer = Math.min(
    TYPICAL.answer,
    useSettings((settings) => settings.maxTokens),
  );
  useEffect(() => info && measure(info), [info]);
  if (!pace || model !== info) return undefined;
  // Both prompts are read to answer, and again with their answers for Δ. The second quotes the first answer.
  const read = 2 * (2 * TYPICAL.prompt + answer) + 2 * answer;
  return questions * (read * pace.read + 2 * answer * pace.write);
}
