/** A user's program, which scripts/check-package.ts type-checks against the installed package. It is never run. */
import {
  type ErrorCode,
  type Lab,
  open,
  type Plugin,
  readLogs,
  report,
  type Run,
  RunError,
  UserError,
} from 'thinktwice';

const { signal } = new AbortController();
const lab: Lab = await open({ model: 'HuggingFaceTB/SmolLM2-135M-Instruct', weights: 'f32', signal });
const run: Run = await lab.ask('Why is the sky blue?', { method: 'utd', tau: 0.8, maxTokens: 64 });
export const logps: number[][] = await lab.engine.score({ ids: run.promptIds }, [
  lab.engine.chat.encode(' blue'),
]);

const evaluated = await lab.evaluate([{ question: '2 + 2?', answer: 4 }], {
  out: 'sums.jsonl',
  method: ['vanilla', 'wait'],
  signal: 'entropy',
  abortSignal: signal,
  onProgress: ({ done, total }) => console.log(done / total),
});
await lab.sweep('built-in', { out: 'grid.jsonl', layer: [8, '50%'], alpha: 1 });
await lab.close();

export const text: string = evaluated.format('markdown');
export const pictures: string[] = (await report(['sums.jsonl'], { tau: [0.5, 1] }))
  .figures()
  .map(({ svg }) => svg);
for (const log of await readLogs('sums.jsonl'))
  for await (const { arm, phases, grade } of log.runs()) console.log(arm, phases[0]?.text, grade?.correct);

export const codeOf = (error: unknown): ErrorCode | undefined =>
  error instanceof UserError ? error.code : undefined;
export const runOf = (error: unknown): Run | undefined => (error instanceof RunError ? error.run : undefined);

export const plugin: Plugin = {
  methods: {
    again: { run: async (session) => ({ last: await session.followUp(await session.ask(), 'Sure?') }) },
  },
  signals: { both: { read: (token) => token.surprisal + token.entropy } },
  graders: { strict: { grade: ({ byRules }) => byRules } },
};
await open({ plugins: [plugin, 'mine.mjs'] });

// A declaration that had decayed to `any` would let these through.
// @ts-expect-error There is no such precision.
await open({ weights: 'f16' });
// @ts-expect-error The option is misspelt.
await lab.ask('Why?', { max_tokens: 3 });
// @ts-expect-error A setting has its type.
await lab.ask('Why?', { tau: 'high' });
// @ts-expect-error An evaluation needs its log.
await lab.evaluate('built-in', {});
// @ts-expect-error A signal is a number.
await open({ plugins: [{ signals: { word: { read: (token) => token.text } } }] });
// @ts-expect-error A surprisal is a number.
export const surprisal: string | undefined = run.phases[0]?.tokens[0]?.surprisal;
