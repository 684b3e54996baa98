import type { BuiltInMethod } from '../method.ts';

export const reflect: BuiltInMethod = {
  label: 'Reflect',
  description: 'Answers, then reviews that answer in a new conversation.',
  traits: { reviews: true },
  async run(session) {
    const initial = await session.ask();
    return { initial, last: await session.ask(session.prompt('reflect', initial)) };
  },
};
