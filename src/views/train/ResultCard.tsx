import { mean } from 'd3-array';
import { chunk } from 'es-toolkit/array';
import type { ReactNode } from 'react';
import { shortName } from '../../state/model.ts';
import { useTuning } from '../../state/train/tuning.ts';
import { TRAINING_LOG_FILE, type TrainingHistory } from '../../training/log.ts';
import { type ChartLine, LinesChart } from '../charts/LinesChart.tsx';
import { DropZone } from '../controls/files.tsx';
import { OUT_FOLDER } from './CommandCard.tsx';
import { Step } from './Step.tsx';

/** More steps than this are averaged in runs, since a chart has no pixels for them. */
const MOST_POINTS = 300;
const PART_COLOURS = ['var(--ink-soft)', 'var(--fire)', 'var(--accent)'];

type Loss = TrainingHistory['heldOut'][number] | TrainingHistory['train'][number];

function pointsOf(records: Loss[], part?: string): ChartLine['points'] {
  const points = records.flatMap(({ step, loss, parts }) => {
    const y = part === undefined ? loss : parts[part];
    return typeof y === 'number' ? [{ x: step, y }] : [];
  });
  const run = Math.max(1, Math.ceil(points.length / MOST_POINTS));
  return chunk(points, run).map((group) => ({ x: group.at(-1)!.x, y: mean(group, ({ y }) => y)! }));
}

function labelled(label: string, colour: string, points: ChartLine['points']): ChartLine[] {
  if (points.length === 0) return [];
  return [{ label, colour, points, note: `${points[0]!.y.toFixed(2)} → ${points.at(-1)!.y.toFixed(2)}` }];
}

function LossCurves({
  history: { header, train, heldOut, starts, finished },
}: {
  history: TrainingHistory;
}): ReactNode {
  const start = starts.at(-1);
  const withDots = (line: ChartLine): ChartLine => ({ ...line, dots: heldOut.length < 30 });
  const parts = header.parts.slice(0, PART_COLOURS.length).flatMap((part, at) => {
    const colour = PART_COLOURS[at]!;
    const inTraining = pointsOf(train, part);
    if (heldOut.length === 0) return labelled(part, colour, inTraining);
    return [
      { colour, points: inTraining, faint: true },
      ...labelled(part, colour, pointsOf(heldOut, part)).map(withDots),
    ];
  });
  const facts = [
    `${shortName(header.model.name)} on ${header.data.name}`,
    `${header.data.train} examples, ${header.data.heldOut} held out`,
    header.data.tooLong > 0 && `${header.data.tooLong} too long`,
    start && `${start.device}, ${start.precision}`,
    `${finished ? 'finished' : 'unfinished'} at step ${train.at(-1)?.step ?? 0}${start ? ` of ${start.steps}` : ''}`,
  ];
  return (
    <>
      <p className="hint">{facts.filter(Boolean).join(' · ')}</p>
      <div className="loss-charts">
        <div className="field">
          <h3 className="field-head">Loss{header.program === 'sft' && ', in nats per token'}</h3>
          <LinesChart
            xLabel="step"
            description="Loss by step"
            lines={[
              ...labelled('Training', 'var(--ink-faint)', pointsOf(train)),
              ...labelled('Held out', 'var(--accent)', pointsOf(heldOut)).map(withDots),
            ]}
          />
        </div>
        {header.parts.length > 1 && (
          <div className="field">
            <h3 className="field-head">By part{heldOut.length > 0 && ', held out (thin: training)'}</h3>
            <LinesChart xLabel="step" description="Loss of each part by step" lines={parts} />
          </div>
        )}
      </div>
    </>
  );
}

export function ResultCard(): ReactNode {
  const history = useTuning((state) => state.history);
  return (
    <Step step={4} title="Result">
      {history && <LossCurves history={history} />}
      <div className="step-pair">
        <DropZone expected="training">
          Open {OUT_FOLDER}/{TRAINING_LOG_FILE} for loss curves, also in mid-run
        </DropZone>
        <DropZone folder expected="model">
          Open the folder “{OUT_FOLDER}” to load the model
        </DropZone>
      </div>
    </Step>
  );
}
