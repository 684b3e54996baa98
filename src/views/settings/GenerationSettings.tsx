import { memo, type ReactNode } from 'react';
import { useShallow } from 'zustand/react/shallow';
import { changeSettings, useSettings } from '../../state/settings.ts';
import { Disclosure } from '../controls/Disclosure.tsx';
import { NumberField } from '../controls/NumberField.tsx';
import { Segmented } from '../controls/Segmented.tsx';

const MOST_TOKENS = 8192;

/** The settings that every method shares. */
export const GenerationSettings = memo(function GenerationSettings(): ReactNode {
  const { maxTokens, temperature, seed, options } = useSettings(
    useShallow(({ maxTokens, temperature, seed, options }) => ({ maxTokens, temperature, seed, options })),
  );
  return (
    <Disclosure title="Generation">
      <NumberField
        label="Max tokens"
        hint="Each phase is cut off after this many."
        whole
        min={1}
        max={MOST_TOKENS}
        value={maxTokens}
        onChange={(value) => changeSettings({ maxTokens: value })}
      />
      <NumberField
        label="Temperature"
        hint="0 always takes the likeliest token. Uncertainty is measured before the temperature."
        min={0}
        max={2}
        value={temperature}
        onChange={(value) => changeSettings({ temperature: value })}
      />
      {temperature > 0 && (
        <NumberField
          label="Seed"
          hint="The same seed samples the same text."
          whole
          min={0}
          max={2 ** 31 - 1}
          value={seed}
          onChange={(value) => changeSettings({ seed: value })}
        />
      )}
      <Segmented
        label="Options in the prompt"
        hint="Shown has letters. Listed has bullets, which suits small models. With hidden options, a reply counts only if it names one."
        paper="shown"
        value={options}
        options={[
          { value: 'shown', label: 'Shown' },
          { value: 'listed', label: 'Listed' },
          { value: 'hidden', label: 'Hidden' },
        ]}
        onChange={(value) => changeSettings({ options: value })}
      />
    </Disclosure>
  );
});
