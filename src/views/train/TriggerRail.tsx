import type { ReactNode } from 'react';
import { formatBytes } from '../../core/progress.ts';
import { shortName } from '../../state/model.ts';
import { useSettings } from '../../state/settings.ts';
import { removeTrigger, showTrigger } from '../../state/train/fit.ts';
import { pickPairs, queueFileWork, removePairs, usePairs, withLive } from '../../state/train/pairs.ts';
import { useTriggers } from '../../state/triggers.ts';
import { runJob } from '../../state/worker-client.ts';
import { StoredRow } from '../controls/StoredRow.tsx';
import { Disclosure } from '../controls/elements.tsx';
import { download, DropZone } from '../controls/files.tsx';
import { GenerationSettings, PromptEditor, ThinkingSwitch } from '../settings/generation.tsx';
import { PoolChoice } from '../steer/SteeringSettings.tsx';
import { fileLabel } from '../steer/labels.ts';
import { Command } from './Step.tsx';
import { useShownTrigger } from './TriggerCardView.tsx';

function save(job: 'exportPairs' | 'exportTrigger', place: string, ending = ''): void {
  void queueFileWork(async (watch) => download(shortName(place) + ending, await runJob(job, place, watch)));
}

function PairsList(): ReactNode {
  const state = usePairs();
  const { picked, live } = state;
  const listed = withLive(state);
  return (
    <div className="rail-more">
      {listed.length > 0 && (
        <ul className="logs" aria-label="Stored pairs">
          {listed.map(({ folder, header, tally, size }) => {
            const name = header ? `${header.dataset.name} · ${tally.usable} usable` : 'Damaged pairs';
            const shown = picked.includes(folder);
            const isLive = folder === live?.folder;
            return (
              <StoredRow
                key={folder}
                {...{ name, shown }}
                detail={`${header ? `${shortName(header.model.name)} · n = ${header.dataset.questions} · ` : ''}${isLive ? 'running' : formatBytes(size)}`}
                onShow={() => pickPairs([folder])}
                tick={{
                  label: `Fit on ${name}`,
                  onToggle: () =>
                    pickPairs(shown ? picked.filter((other) => other !== folder) : [...picked, folder]),
                }}
                onSave={isLive ? undefined : () => save('exportPairs', folder, '.zip')}
                onDelete={isLive ? undefined : () => void removePairs(folder, name)}
              />
            );
          })}
        </ul>
      )}
      <DropZone expected="pairs">Open pairs</DropZone>
      <p className="hint">
        {listed.length > 1 && 'Tick several to fit on them together. '}A saved zip, or all the files of a
        folder from the companion.
      </p>
    </div>
  );
}

function TriggerList(): ReactNode {
  const { triggers, unreadable } = useTriggers();
  const shown = useShownTrigger();
  return (
    <div className="rail-more">
      {triggers.length > 0 && (
        <ul className="logs" aria-label="Stored triggers">
          {triggers.map((trigger) => (
            <StoredRow
              key={trigger.place}
              name={fileLabel(trigger)}
              detail={`${shortName(trigger.card.model.name)} · ${formatBytes(trigger.size)}`}
              shown={trigger.place === shown?.place}
              onShow={() => showTrigger(trigger.place)}
              onSave={() => save('exportTrigger', trigger.place)}
              onDelete={
                trigger.isStarter ? undefined : () => void removeTrigger(trigger.place, fileLabel(trigger))
              }
            />
          ))}
        </ul>
      )}
      {unreadable.map(({ place, message }) => (
        <p key={place} className="hint caution">
          {message}
        </p>
      ))}
      <DropZone expected="trigger">Open a trigger</DropZone>
    </div>
  );
}

export function TriggerRail(): ReactNode {
  const pool = useSettings((settings) => settings.pool);
  return (
    <aside className="rail" aria-label="Files and settings">
      <ThinkingSwitch forJobs />
      <h2 className="eyebrow">Pairs in this browser</h2>
      <PairsList />
      <h2 className="eyebrow">Triggers in this browser</h2>
      <TriggerList />
      <div className="rail-more">
        <Disclosure title="Fine-tune the encoder">
          <p className="hint">
            The paper trains the encoder too, which takes the companion. Save the pairs, unpack them as PAIRS,
            and open the result here.
          </p>
          <Command line="thinktwice train trigger PAIRS --finetune --out tuned.safetensors" />
        </Disclosure>
        <Disclosure title={`Pooling: ${pool}`}>
          <PoolChoice />
        </Disclosure>
        <GenerationSettings />
        <PromptEditor first="reflect" />
      </div>
    </aside>
  );
}
