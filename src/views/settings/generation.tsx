/** The settings of generation and the prompts, which every rail has. */
import { memo, type ReactNode, useState } from 'react';
import { useShallow } from 'zustand/react/shallow';
import { MAX_PREFILL_LENGTH, sharedPart } from '../../core/settings.ts';
import { prebuiltOf } from '../../models/model-id.ts';
import {
  MAX_PROMPT_LENGTH,
  PLACEHOLDERS,
  PROMPT_NAMES,
  promptFault,
  type PromptName,
  PROMPTS,
  type PromptSpec,
} from '../../prompting/prompts.ts';
import { choose, useDocument } from '../../state/document/store.ts';
import { useJobThinkingMode, useSettings, useThinkingMode } from '../../state/settings.ts';
import { Button, Disclosure } from '../controls/elements.tsx';
import { Field, NumberField, Segmented } from '../controls/fields.tsx';

/** The limit's own limit, until a model tells its context. */
const MOST_TOKENS = 8192;

/** Only for a model that can think. */
export const ThinkingSwitch = memo(function ThinkingSwitch({ forJobs }: { forJobs?: boolean }): ReactNode {
  const [shown, ofJobs] = [useThinkingMode(), useJobThinkingMode()];
  const mode = forJobs ? ofJobs : shown;
  if (!mode) return null;
  return (
    <Segmented
      label="Thinking"
      hint={
        mode === 'on'
          ? 'The model thinks before it answers. Only what follows the thinking is graded.'
          : 'The model answers at once.'
      }
      value={mode}
      options={[
        { value: 'on', label: 'On' },
        { value: 'off', label: 'Off' },
      ]}
      onChange={(thinking) => choose({ thinking })}
    />
  );
});

/** `value` is the document's, unless a plan has its own. */
export const BeliefSwitch = memo(function BeliefSwitch({
  value,
  onChange = (belief) => choose({ belief }),
}: {
  value?: boolean;
  onChange?: (belief: boolean) => void;
}): ReactNode {
  const own = useSettings(({ belief }) => belief);
  const cannotFork = useDocument(({ model }) => Boolean(prebuiltOf(model?.name ?? '')));
  return (
    <Segmented
      label="Belief"
      hint={`After each sentence, asks a copy of the model for its answer. It takes time, and changes no token.${cannotFork ? ' WebLLM can’t fork its cache, so it reads the whole text again each time.' : ''}`}
      value={(value ?? own) ? 'read' : 'skip'}
      options={[
        { value: 'read', label: 'Read' },
        { value: 'skip', label: 'Skip' },
      ]}
      onChange={(picked) => onChange(picked === 'read')}
    />
  );
});

/** The settings that every method shares. */
export const GenerationSettings = memo(function GenerationSettings(): ReactNode {
  const { maxTokens, temperature, topP, seed, options, prefill } = useSettings(useShallow(sharedPart));
  const thinks = useThinkingMode() === 'on';
  const model = useDocument((document) => document.model);
  return (
    <Disclosure title="Generation">
      <NumberField
        label="Max tokens"
        hint={`Each phase is cut off after this many${thinks ? ', its thinking included' : ''}.`}
        whole
        min={1}
        max={model?.contextLength ?? MOST_TOKENS}
        value={maxTokens}
        onChange={(value) => choose({ maxTokens: value })}
      />
      <NumberField
        label="Temperature"
        hint="0 always takes the likeliest token. Uncertainty is measured before the temperature."
        min={0}
        max={2}
        value={temperature}
        onChange={(value) => choose({ temperature: value })}
      />
      {temperature > 0 && (
        <NumberField
          label="Top-p"
          hint="Samples among the likeliest tokens that together have this probability. 1 leaves out none."
          min={0.01}
          max={1}
          value={topP ?? model?.defaults?.topP ?? 1}
          onChange={(value) => choose({ topP: value })}
        />
      )}
      {temperature > 0 && (
        <NumberField
          label="Seed"
          hint="The same seed samples the same text."
          whole
          min={0}
          max={2 ** 31 - 1}
          value={seed}
          onChange={(value) => choose({ seed: value })}
        />
      )}
      <Field
        label="Prefill"
        hint={`Forces the start of the first reply${thinks ? ', in its thinking' : ''}.`}
      >
        {(attributes) => (
          <input
            className="input"
            maxLength={MAX_PREFILL_LENGTH}
            value={prefill ?? ''}
            onChange={({ target }) => choose({ prefill: target.value.trimStart() || undefined })}
            {...attributes}
          />
        )}
      </Field>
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
        onChange={(value) => choose({ options: value })}
      />
    </Disclosure>
  );
});

function PromptField({ name }: { name: PromptName }): ReactNode {
  const { label, description, text, placeholders }: PromptSpec = PROMPTS[name];
  const inUse = useSettings(({ prompts }) => prompts[name] ?? text);
  // A text with a fault stays in its box, while the last good one stays in use.
  const [faulty, setFaulty] = useState<string>();
  const edit = (next: string): void => {
    const usable = promptFault(name, next) === undefined;
    setFaulty(usable ? undefined : next);
    if (usable) choose({ prompts: { [name]: next } });
  };
  const shown = faulty ?? inUse;
  return (
    <Field
      label={label}
      hint={[description, ...placeholders.map((slot) => `{${slot}} is ${PLACEHOLDERS[slot]}.`)].join(' ')}
      error={
        faulty === undefined ? undefined : `${promptFault(name, faulty)} The last usable text stays in use.`
      }
      aside={
        shown !== text && (
          <Button variant="quiet" small onClick={() => edit(text)}>
            Reset
          </Button>
        )
      }
    >
      {(attributes) => (
        <textarea
          className="input"
          aria-invalid={faulty !== undefined}
          value={shown}
          onChange={({ target }) => edit(target.value)}
          {...attributes}
        />
      )}
    </Field>
  );
}

/** Shows one prompt at a time, starting with the one that matters most to the tab. */
export const PromptEditor = memo(function PromptEditor({ first }: { first: PromptName }): ReactNode {
  const [name, setName] = useState(first);
  const system = useSettings((settings) => settings.system);
  const prompts = useSettings((settings) => settings.prompts);
  const [thinker, mode] = [useDocument(({ model }) => model), useThinkingMode()];
  const mayNotThink = mode === 'on' && thinker?.architecture === 'smollm3';
  const edited = (item: PromptName): boolean => item in prompts && prompts[item] !== PROMPTS[item].text;
  return (
    <Disclosure title="Prompts">
      <Field
        label="Prompt to edit"
        hint="A question with neither options nor an answer is sent exactly as typed."
      >
        {(attributes) => (
          <select
            className="input"
            value={name}
            onChange={({ target }) => setName(target.value as PromptName)}
            {...attributes}
          >
            {PROMPT_NAMES.map((item) => (
              <option key={item} value={item}>
                {PROMPTS[item].label}
                {edited(item) && ' (edited)'}
              </option>
            ))}
          </select>
        )}
      </Field>
      <PromptField key={name} name={name} />
      <Field
        label="System message"
        hint={
          <>
            Left empty, it is the chat template’s own.{' '}
            {mayNotThink && (
              <span className={system === null ? undefined : 'field-caution'}>
                That one tells SmolLM3 how to think. With another, it often leaves its thinking empty.
              </span>
            )}
          </>
        }
      >
        {(attributes) => (
          <textarea
            className="input"
            maxLength={MAX_PROMPT_LENGTH}
            value={system ?? ''}
            onChange={({ target }) => choose({ system: target.value || null })}
            {...attributes}
          />
        )}
      </Field>
    </Disclosure>
  );
});
