import { create } from 'zustand';

interface TrainView {
  subject: 'trigger' | 'model';
  /** How many questions the next pairs are made from. */
  limit: number;
}

export const useTrainView = create<TrainView>(() => ({ subject: 'trigger', limit: 40 }));
