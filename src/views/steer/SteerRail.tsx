import type { ReactNode } from 'react';
import { useSettings } from '../../state/settings.ts';
import { openVector, turnDials, useVector, vectorTask } from '../../state/steer.ts';
import { DropZone } from '../controls/DropZone.tsx';
import { FailureNotice } from '../controls/Notice.tsx';
import { Segmented } from '../controls/Segmented.tsx';
import { GenerationSettings } from '../settings/GenerationSettings.tsx';
import { PromptEditor } from '../settings/PromptEditor.tsx';

function VectorFile(): ReactNode {
  const vector = useVector((state) => state.vector);
  const failure = vectorTask.useState((task) => task.failure);
  return (
    <div className="stack">
      <DropZone accept=".gguf" onFiles={([first]) => void openVector(first)}>
        {vector?.name ?? 'Open a GGUF control vector'}
      </DropZone>
      {vector?.notes.map((note) => (
        <p key={note} className="hint">
          {note}
        </p>
      ))}
      <FailureNotice failure={failure} />
    </div>
  );
}

export function SteerRail(): ReactNode {
  const { source, pool, positions } = useSettings();
  return (
    <aside className="rail" aria-label="Settings">
      <h2 className="eyebrow">What to steer with</h2>
      <Segmented
        label="Source of Δ"
        hint={
          source === 'vector'
            ? 'A direction per layer from a file, as repeng and llama.cpp write them.'
            : 'The hidden state of a reviewed answer to this question, minus that of the plain one.'
        }
        paper="predicted by BERT"
        value={source}
        options={[
          { value: 'pair', label: 'Own pair' },
          { value: 'vector', label: 'Control vector' },
        ]}
        onChange={(value) => turnDials({ source: value })}
      />
      {source === 'vector' ? (
        <VectorFile />
      ) : (
        <Segmented
          label="Pooling"
          hint="Which of each answer’s hidden states make Δ."
          paper="not stated"
          value={pool}
          options={[
            { value: 'mean', label: 'Mean' },
            { value: 'last', label: 'Last token' },
          ]}
          onChange={(value) => turnDials({ pool: value })}
        />
      )}
      <Segmented
        label="Positions"
        hint="Steer every token, or only from the prompt’s last token on."
        paper="not stated"
        value={positions}
        options={[
          { value: 'all', label: 'All' },
          { value: 'response', label: 'Response' },
        ]}
        onChange={(value) => turnDials({ positions: value })}
      />
      <div className="rail-more">
        <GenerationSettings />
        <PromptEditor first="reflect" />
      </div>
    </aside>
  );
}
