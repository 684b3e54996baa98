import type { BuiltInMethod } from '../method.ts';

export const wait: BuiltInMethod = {
  label: '“Wait,”',
  description: 'Answers, then goes on in a second turn that must start with “Wait,”.',
  traits: { waits: true },
  async run(session) {
    const initial = await session.ask();
    return { initial, last: await session.followUp(initial, undefined, { start: session.prompt('wait') }) };
  },
};
