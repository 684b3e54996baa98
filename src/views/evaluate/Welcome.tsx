import { Grid3x3, type LucideIcon, Scale, Spline } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Plan } from '../../eval/format.ts';
import { changePlan, usePlan } from '../../state/evaluate/plan.ts';

const EXPERIMENTS: [type: Plan['type'], Icon: LucideIcon, question: string, answer: string][] = [
  [
    'methods',
    Scale,
    'Does thinking twice help?',
    'Every method answers the same questions. See what each one fixes and breaks, what it costs, and whether the difference is more than noise.',
  ],
  [
    'thresholds',
    Spline,
    'When is it worth the tokens?',
    'Each question gets one draft and one critique. Then slide w and τ from never to always, beside a control that fires at random.',
  ],
  [
    'steering',
    Grid3x3,
    'Where, and how hard, to steer?',
    'A grid of layers and strengths, beside “Wait,” and the controls. Each cell opens its answers.',
  ],
];

/** Stands where results will, and says what each kind of experiment tells. */
export function Welcome(): ReactNode {
  const chosen = usePlan((plan) => plan.type);
  return (
    <div className="welcome">
      {EXPERIMENTS.map(([type, Icon, question, answer]) => (
        <button
          key={type}
          type="button"
          className="card"
          aria-pressed={type === chosen}
          onClick={() => changePlan({ type })}
        >
          <Icon aria-hidden />
          <strong>{question}</strong>
          <span>{answer}</span>
        </button>
      ))}
    </div>
  );
}
