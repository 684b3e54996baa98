import type { BuiltInMethod } from '../method.ts';

export const cot: BuiltInMethod = {
  label: 'Chain of thought',
  description: 'Answers once, prompted to go step by step.',
  traits: { replacesFirst: true, reasons: true },
  reads: ['shots'],
  async run(session) {
    const message = session.prompt('cot');
    // A question among its own examples would be shown its answer.
    const examples = session.settings.shots!.filter(({ question }) => question !== message);
    return { last: await session.ask(message, { examples }) };
  },
};
