/** The gate that a log is replayed under, and the measuring of the signals that it lacks. */
import { type ReactNode, useMemo } from 'react';
import { loggedMethods, loggedSignals, ownGate, underGate, mixedSignals } from '../../eval/gates.ts';
import { secondThoughtOf } from '../../report/gates.ts';
import type { Analysis } from '../../report/report.ts';
import { kindOf } from '../../report/scores.ts';
import { slide, useLogs } from '../../state/evaluate/logs.ts';
import { canResume, measureSignals } from '../../state/evaluate/run.ts';
import { adoptProbe } from '../../state/probes.ts';
import { namedProbe, type ProbeFile } from '../../utd/probe.ts';
import type { Gate } from '../../utd/replay.ts';
import { MEASURED_SIGNALS, signalOf, readsProbe } from '../../utd/signals.ts';
import { Segmented } from '../controls/fields.tsx';
import { download } from '../controls/files.tsx';
import { StartButton } from './StartButton.tsx';

interface Props {
  analysis: Analysis;
  path: string;
}

/** The one that was picked, as far as the log has it. */
export function useGate({ analysis: { study }, path }: Props): Gate {
  const [signal, method] = [
    useLogs(({ sliders }) => sliders[path]?.signal),
    useLogs(({ sliders }) => sliders[path]?.method),
  ];
  return useMemo(() => {
    const own = ownGate(study);
    return {
      signal: loggedSignals(study).find((name) => name === signal) ?? own.signal,
      method: loggedMethods(study).find((name) => name === method) ?? own.method,
    };
  }, [study, signal, method]);
}

/** An analysis whose study is under that gate. A sweep's grid holds only under the log's own. */
export function useReplay(props: Props): Analysis {
  const { analysis } = props;
  const gate = useGate(props);
  return useMemo(() => {
    const own = ownGate(analysis.study);
    return gate.signal === own.signal && gate.method === own.method
      ? { ...analysis, study: analysis.replay.study }
      : { ...analysis, study: underGate(analysis.study, gate), thresholds: undefined };
  }, [analysis, gate]);
}

export function GatePicker({ only, ...props }: Props & { only?: 'signal' }): ReactNode {
  const {
    analysis: { study },
    path,
  } = props;
  const { signal, method } = useGate(props);
  const [signals, methods] = [loggedSignals(study), loggedMethods(study)];
  return (
    <div className="row figure-controls">
      {signals.length > 1 && (
        <Segmented
          label="Gate on"
          value={signal}
          options={signals.map((value) => ({
            value,
            label: signalOf({ ...study.header.settings, signal: value }).label,
          }))}
          // Another signal has another scale.
          onChange={(value) => slide(path, { signal: value, tau: undefined, window: undefined })}
        />
      )}
      {!only && methods.length > 1 && (
        <Segmented
          label="Then"
          value={method}
          options={methods.map((value) => ({ value, label: secondThoughtOf(study, value) }))}
          onChange={(value) => slide(path, { method: value })}
        />
      )}
    </div>
  );
}

function saveProbe(file: ProbeFile): Promise<void> {
  const probe = namedProbe(file, 'probe.json');
  download(probe.name, JSON.stringify(file));
  return adoptProbe(probe);
}

/** A button for each signal that some first answer lacks. */
export function MeasureSignals({ analysis: { study }, path }: Props): ReactNode {
  if (!canResume(study) || study.firsts.size === 0) return null;
  const firsts = [...study.firsts.values()];
  const start = { small: true, kind: kindOf(study), model: study.header.model };
  const mixed = mixedSignals(study);
  const lacking = MEASURED_SIGNALS.filter(
    (name) =>
      mixed.includes(name) || firsts.some(({ measured, result }) => !measured[name] && result.tokens > 0),
  );
  const probe = MEASURED_SIGNALS.find(
    (signal) => readsProbe(signalOf({ signal })) && !lacking.includes(signal),
  );
  const canSave = probe && firsts.some(({ state }) => state);
  if (lacking.length === 0 && !canSave) return null;
  return (
    <div className="row" role="group" aria-label="More signals">
      {lacking.length > 0 && (
        <span className="hint">Measure on these drafts, without writing them again:</span>
      )}
      {lacking.map((signal) => (
        <StartButton
          key={signal}
          {...start}
          label={signalOf({ signal }).label}
          onStart={() => measureSignals(path, [signal])}
        />
      ))}
      {canSave && (
        <StartButton
          {...start}
          label="Save the probe"
          onStart={() => measureSignals(path, [probe], saveProbe)}
        />
      )}
    </div>
  );
}
