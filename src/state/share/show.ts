/** Puts a link or a case on screen. Nothing is fetched for it, and nothing runs. */
import type { Link } from '../../share/link.ts';
import { gradingOf } from '../../core/settings.ts';
import { type Scene, unpackScene } from '../../share/snapshot.ts';
import { DEFAULT_PROMPTS } from '../../prompting/prompts.ts';
import { pickQuestion } from '../question.ts';
import { useRuns } from '../runs.ts';
import { showSettings } from '../settings.ts';
import { useReceived } from './received.ts';

export function sceneOf({ snapshot }: Pick<Link, 'snapshot'>): Scene {
  const { settings } = snapshot;
  // An old link knows nothing of the prompts that were added since.
  return unpackScene({
    ...snapshot,
    settings: {
      ...settings,
      grading: gradingOf(settings),
      prompts: { ...DEFAULT_PROMPTS, ...settings.prompts },
    },
  });
}

export function showSceneSettings({ question, settings, model }: Scene): void {
  pickQuestion(question);
  showSettings(settings, model);
}

/** A plug-in's runs stay out of the page's own, since only Cases can show them and nothing here can add to them. */
export function showSceneRuns({ model, question, settings, signals, ...scene }: Scene): void {
  const runs = settings.plugins ? [] : scene.runs;
  const origin =
    model && runs.length > 0 ? { model, question, settings, signals, recorded: true } : undefined;
  useRuns.setState({ origin, runs, partial: {} });
}

export function receive(link: Link): void {
  const scene = sceneOf(link);
  useReceived.setState({ received: { link, scene } });
  showSceneSettings(scene);
  showSceneRuns(scene);
}
