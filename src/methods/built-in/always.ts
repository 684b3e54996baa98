import type { BuiltInMethod } from '../method.ts';

export const always: BuiltInMethod = {
  label: 'Always deliberate',
  description: 'Drafts, critiques and refines, every time.',
  traits: { drafts: true, critiques: true },
  async run(session) {
    const initial = await session.draft();
    return { initial, last: await session.critique(initial) };
  },
};
