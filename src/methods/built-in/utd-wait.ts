import type { BuiltInMethod } from '../method.ts';

export const utdWait: BuiltInMethod = {
  label: 'UTD + “Wait,”',
  description: 'Drafts, then goes on after “Wait,” only if uncertainty crosses τ.',
  secondThought: '“Wait,”',
  traits: { gated: true, waits: true },
  ungated: 'wait',
  run: (session) =>
    session.gate((draft) => session.followUp(draft, undefined, { start: session.prompt('wait') })),
};
