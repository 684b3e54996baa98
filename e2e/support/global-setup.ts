import { downloadWeights } from '../../tests/support/downloads.ts';

export default () => downloadWeights();
