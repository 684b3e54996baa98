import { type Scene, vanillaTurn } from '../prompting/baselines.ts';
import { pose } from '../prompting/pose.ts';
import { fillPrompt } from '../prompting/prompts.ts';
import { generatedIds, idsThrough, type Reply, type Turn, turnOf } from '../prompting/reply.ts';
import { layOutTrace } from '../prompting/trace.ts';

function traceTurn(scene: Scene, kind: Turn['kind'], before: Reply[]): Turn {
  const parts = before.map((reply) => ({ ids: generatedIds(reply) }));
  return turnOf(scene.chat, kind, layOutTrace(scene.chat, vanillaTurn(scene).context.ids, parts).ids);
}

function followUp({ chat, question, settings }: Scene, before: Reply, name: 'critique' | 'revise'): number[] {
  return [...idsThrough(before), ...chat.nextTurn(fillPrompt(settings, name, pose(question, settings)))];
}

export function draftTurn(scene: Scene): Turn {
  return scene.settings.protocol === 'trained' ? traceTurn(scene, 'thought', []) : vanillaTurn(scene);
}

export function critiqueTurn(scene: Scene, draft: Reply): Turn {
  const { chat, settings } = scene;
  if (settings.protocol === 'trained') return traceTurn(scene, 'critique', [draft]);
  return turnOf(chat, 'critique', followUp(scene, draft, 'critique'), fillPrompt(settings, 'critiqueStart'));
}

export function refinedTurn(scene: Scene, draft: Reply, critique: Reply): Turn {
  if (scene.settings.protocol === 'trained') return traceTurn(scene, 'answer', [draft, critique]);
  return turnOf(scene.chat, 'answer', followUp(scene, critique, 'revise'));
}
