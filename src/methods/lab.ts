import type { Engine } from '../core/engine.ts';
import type { Steering } from '../core/run.ts';
import type { ControlVector } from '../steering/control-vector.ts';
import type { Trigger } from '../steering/trigger/trigger.ts';
import type { CodeRunner } from '../grading/code/runner.ts';
import type { Judge } from '../grading/grade-text.ts';
import type { Calibrations } from '../utd/calibration-store.ts';

/** A model, with whatever else the methods and their grading may need. */
export interface Lab {
  engine: Engine;
  vector?: ControlVector;
  trigger?: Trigger;
  /** The steering of a linked run, whose Δ stands in for its source. */
  carried?: Steering;
  runCode?: CodeRunner;
  /** From 0 to 1. */
  toxicity?: (text: string) => Promise<number>;
  judge?: Judge;
  calibrations?: Calibrations;
}
