import type { BuiltInMethod } from '../method.ts';

export const vanilla: BuiltInMethod = {
  label: 'Vanilla',
  description: 'Answers once.',
  traits: { baseline: true },
  async run(session) {
    const answer = await session.ask();
    return { initial: answer, last: answer };
  },
};
