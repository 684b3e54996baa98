import { type ReactNode, useState } from 'react';
import { messageOf } from '../../core/errors.ts';
import { checkLayers, chosenLayers, layersOf, listLayers } from '../../core/layers.ts';
import type { Choices } from '../../state/document/preferences.ts';
import { useSettings } from '../../state/settings.ts';
import { useDelta } from '../../state/sources.ts';
import { availableLayers, directionAt } from '../../steering/control-vector.ts';
import { type Explained, Field } from '../controls/fields.tsx';

interface Props extends Explained {
  depth: number;
  onChange: (change: Choices) => void;
}

/** One layer or several, in words. What is typed counts once it can be steered, and is explained until then. */
export function LayersField({ depth, onChange, ...explained }: Props): ReactNode {
  const shown = listLayers(layersOf(useSettings()));
  const { vector } = useDelta();
  const [typed, setTyped] = useState<{ text: string; error?: string }>();
  function take(text: string): void {
    try {
      const layers = chosenLayers(text, availableLayers(depth, vector));
      checkLayers(layers, depth);
      if (vector) for (const layer of layers) directionAt(vector, layer);
      setTyped({ text });
      onChange(layers.length > 1 ? { layers } : { layer: layers[0], layers: undefined });
    } catch (error) {
      // A range or a list that is still being typed is no mistake.
      setTyped({ text, error: /(^|\d\s*[-–,]|^al?)\s*$/.test(text) ? undefined : messageOf(error) });
    }
  }
  return (
    <Field {...explained} error={typed?.error}>
      {(attributes) => (
        <input
          className="input number"
          autoComplete="off"
          value={typed?.text ?? shown}
          aria-invalid={typed?.error !== undefined}
          onChange={({ target }) => take(target.value)}
          onBlur={() => setTyped(undefined)}
          {...attributes}
        />
      )}
    </Field>
  );
}
