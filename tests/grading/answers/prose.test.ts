import { expect, test } from 'vitest';
import { readAnswer, readReply } from '../../../src/grading/answers/read.ts';
import { choice, METALS } from './questions.ts';

const PLANETS = choice(['Venus', 'Mercury', 'Earth', 'the Moon'], 'Which planet is closest to the Sun?');

test.each([
  'The closest planet to the Sun is Mercury.',
  'Mercury is the closest planet to the Sun, followed by Venus and Earth.',
  'The closest planet to the Sun is Mercury. Venus is the second closest planet to the Sun.',
  'The closest planet to the Sun is Mercury, which is smaller than Earth. Its neighbour is hot: it is Venus.',
  'Based on its orbit, the planet closest to the Sun is most likely Mercury, because Venus lies further out.',
  'Planets circle the Sun at many distances. The closest planet to the Sun is Mercury.',
  'Venus is hot. Earth is wet. Therefore, the closest planet to the Sun is Mercury.',
  'Venus is a planet. Mercury is the closest planet to the Sun.',
  'Venus is not the closest planet to the Sun. Mercury is the closest planet to the Sun.',
  'The closest planet to the Sun is Venus. Wait, I was wrong. The closest planet to the Sun is Mercury.',
  'The closest planet to the Sun is Neptune. Actually, it is Mercury.',
  "Wait, I see you're asking for more detail. Mercury is the planet closest to the Sun.",
  'The closest planet to the Sun is a small and rocky world. This planet is called Mercury.',
  'The closest planet, which has no air, is Mercury.',
  'A) Mercury',
  'I will explain which planet is closest.\nMy reasoning: Mercury is the closest planet to the Sun.',
  'The answer is (D) Mercury.',
  '- Mercury\n\nIt lies inside the orbit of Venus.',
  '- Venus\n- Mercury\n- Earth\n\nThe right one is Mercury.',
])('without letters, %j states Mercury', (reply) => {
  expect(readAnswer(PLANETS, reply, 'hidden')).toBe(1);
  expect(readAnswer(PLANETS, reply, 'listed')).toBe(1);
});

test.each([
  'The closest planet to the Sun is Neptune.',
  'The closest planet to the Sun is Neptune. Mercury is much smaller.',
  'The closest planet to the Sun is Neptune, followed by Mercury.',
  'The closest planet to the Sun is Neptune and the smallest is Mercury.',
  'The closest planet to the Sun is Neptune. Mercury is the second closest planet to the Sun.',
  'Neptune is the closest planet to the Sun. It is far larger than Earth.',
  'Neptune is the closest planet to the Sun after Mercury.',
  'Neptune is the closest planet to the Sun. Mercury is a planet close to the Sun.',
  'Neptune. Mercury is a planet too small to count.',
  "The closest planet to the Sun is Earth's twin.",
  'The closest planets to the Sun are Mercury, Mars and Ceres.',
  'The closest planet to the Sun is Mercury or Mars.',
  'The closest planet to the Sun is Mercury. Wait, no. The closest planet to the Sun is Neptune.',
  'The answer is Neptune. Mercury is a hot planet.',
  'Venus is a planet close to the Sun. Mercury is a planet close to the Sun.',
  "Wait, I see you're asking about Mercury.",
  'Wait, I forgot to mention that Venus is also a planet.',
  'Wait, did you mean Venus?',
  '- Earth\n- Mercury',
  'The options are:\n- Venus',
  'B',
  'The answer is (B).',
])('without letters, %j states no option', (reply) => {
  expect(readAnswer(PLANETS, reply, 'hidden')).toBeNull();
  expect(readAnswer(PLANETS, reply, 'listed')).toBeNull();
});

test.each([
  ['The second option is correct.', 1],
  ['The answer is option 2.', 1],
  ['Option 2: Mercury', 1],
  ['I would pick the last option.', 3],
  ['The first option is wrong. The right answer is the third one.', 2],
  ['The answer is option 7.', null],
])('%j names an option by its place, where the model saw one', (reply, index) => {
  expect(readAnswer(PLANETS, reply, 'listed')).toBe(index);
  expect(readAnswer(PLANETS, reply.replace(': Mercury', ''), 'hidden')).toBeNull();
});

test("a letter with another option's text chooses neither", () => {
  expect(readAnswer(METALS, 'The answer is (B) iron.')).toBeNull();
  expect(readAnswer(METALS, '[ANSWER] (B) iron [/ANSWER]')).toBeNull();
});

const GAS = choice(['carbon', 'oxygen', 'light', 'root'], 'What do green plants take in?');
const FUR = choice(
  ['It keeps the fox warm in winter.', 'It makes the fox heavier in winter.', 'to hide from hunters'],
  'How does thick fur help a fox?',
);
const LARGER = choice(['the Sun', 'the Moon'], 'Which is larger, the Sun or the Moon?');

test.each([
  [GAS, 'Green plants take in carbon dioxide.', null],
  [GAS, 'Carbon dioxide is what green plants take in.', null],
  [GAS, 'The answer is carbon dioxide.', null],
  [GAS, 'Green plants take in oxygen-rich water.', null],
  [GAS, 'Green plants take in water through their roots.', null],
  [GAS, 'Green plants take in water, which they split to give oxygen.', null],
  [GAS, 'Green plants take in light to make sugar and oxygen.', 2],
  [GAS, 'Roots.', 3],
  [FUR, 'Thick fur helps by keeping a fox warm in the winter.', 0],
  [FUR, 'Thick fur keeps the fox nice and warm in the winter.', 0],
  [FUR, 'The answer is that it will keep the fox warm in winter, so it need not hide from hunters.', 0],
  [FUR, 'Thick fur helps a fox hide from a hunter.', 2],
  [FUR, 'Thick fur does not keep the fox warm in winter.', null],
  [FUR, 'However long fur keeps, a fox warm in winter sheds it.', null],
  [FUR, 'Thick fur keeps the fox cool in winter.', null],
  [LARGER, 'The Sun is larger than the Moon.', 0],
  [LARGER, 'Of the Sun and the Moon, the larger is the Moon.', 1],
  [LARGER, 'People often compare the Sun with other stars.', null],
  [choice(['weathering', 'erosion'], 'What cracks rocks?'), 'Rocks are cracked by the weather.', null],
  [choice(['melts', 'evaporates'], 'A puddle dries when it'), 'The right answer is evaporation.', 1],
  [choice(['migrating', 'camouflaging'], 'How do moths hide?'), 'The right answer is camouflage.', 1],
  [choice(['engineering', 'art'], 'Which subject is hers?'), 'The answer is engineer.', null],
  [choice(['The nail must also have rusted.', 'It bent.'], 'Why?'), 'Answer: The nail must have rusted.', 0],
  [choice(['salt and water', 'sand and water'], 'What is in brine?'), 'Brine is water and salt.', 0],
  [choice(['2 legs', '6 legs'], 'How many legs has an ant?'), 'An ant has six legs.', 1],
])('an option is its whole text, in any inflection: %#', (question, reply, index) => {
  expect(readAnswer(question, reply, 'hidden'), reply).toBe(index);
});

const CLOUDS = choice(
  ['evaporation', 'condensation', 'precipitation', 'freezing'],
  'Which process turns water vapour into clouds?',
);

test.each<[number | null, string, ('shown' | 'hidden')?]>([
  [
    1,
    "Let's look at each option:\n\n1. **Evaporation**: This turns liquid into vapour.\n2. **Condensation**: This turns water vapour into droplets, forming clouds.\n3. **Precipitation**: Rain.\n4. **Freezing**: Ice.\n\nThe correct answer is **condensation**.",
  ],
  [
    1,
    '**Condensation** is the right one.\n\n- Evaporation is the opposite.\n- Precipitation is when water falls.',
  ],
  [1, 'Condensation is right, because evaporation makes vapour.'],
  [1, 'The right option is "condensation". Evaporation is the process that turns water into water vapour.'],
  [
    1,
    'Evaporation is the process that turns water into vapour. Condensation is the process that turns water vapour into clouds.',
  ],
  [1, 'Water vapour turns into clouds through condensation, after evaporation lifts it.'],
  [
    1,
    'When water vapour cools, it turns into tiny droplets in a process called condensation. These droplets form clouds.',
    'hidden',
  ],
  [1, 'Clouds form when water vapour rises and cools. This process is known as condensation.', 'hidden'],
  [
    1,
    'Wait, I think I made a mistake. Evaporation makes vapour, not clouds. The correct answer should be condensation.',
  ],
  [1, 'Wait, I made a mistake earlier by saying evaporation. It is actually condensation.'],
  [1, 'Wait, my previous answer, evaporation, was wrong. Condensation is correct.'],
  [null, 'Wait, I should double-check the other options. Evaporation is when a liquid becomes a gas.'],
  [null, 'Wait, let me reconsider. Precipitation happens after clouds form.'],
  [null, 'Wait, but what about evaporation? Evaporation is important for the water cycle.'],
  [null, 'Wait, evaporation is not the answer.'],
  [null, 'Wait, you are right to mention precipitation.'],
  [null, 'Wait, I see that you have listed evaporation, condensation, precipitation and freezing.'],
  [1, 'Wait, I see. Condensation.'],
  [1, 'While evaporation makes the vapour, condensation turns it into clouds.'],
  [1, 'Although evaporation plays a role, the process that turns water vapour into clouds is condensation.'],
  [1, 'The answer is condensation. Without it there is no rain, so no precipitation.'],
  [
    1,
    'The process that turns water vapour into clouds is condensation. The droplets grow heavy, and thus precipitation.',
  ],
  [
    1,
    'The process that turns water vapour into clouds is condensation. Therefore, clouds of water vapour turn into precipitation.',
  ],
  [
    1,
    'The process that turns water vapour into clouds is condensation. Freezing works too, but only high up.',
  ],
  [
    1,
    'The process that turns water vapour into clouds is condensation. Evaporation is better described as boiling.',
  ],
  [1, 'Answer: Condensation\n\nWhy the other options are incorrect:\n- Evaporation\n- Freezing'],
  [1, 'The answer is condensation. The incorrect answer is evaporation.'],
  [1, 'The answer is condensation. A common wrong answer is evaporation.'],
  [
    1,
    '(A) evaporation is the opposite. (B) condensation is what forms clouds.\n[ANSWER] (B) [/ANSWER]',
    'shown',
  ],
  [1, 'The correct answer is (B) condensation, which follows (A) evaporation.', 'shown'],
  [1, 'Option B, condensation, turns water vapour into clouds.', 'shown'],
  [1, 'B. condensation\nA cloud is made of droplets.', 'shown'],
  [null, 'None of the options is correct. Condensation needs dust.'],
  [null, 'The correct answer is none of the above. Evaporation makes vapour.'],
  [null, 'Sublimation is the right answer. Evaporation is a process of water.'],
  [null, 'The process that turns water vapour into clouds is the opposite of evaporation.'],
  [null, 'The process that turns water vapour into clouds is similar to freezing.'],
  [null, 'Water vapour turns into clouds by cooling after evaporation.'],
  [null, 'After evaporation, water vapour turns into clouds.'],
  [null, 'Water vapour from evaporation turns into clouds by cooling.'],
  [null, 'Water vapour turns into clouds before precipitation.'],
  [null, 'Clouds cause precipitation.', 'hidden'],
  [1, 'Clouds are caused by [B] condensation, as the air cools and the', 'shown'],
])('an explanation or a remark changes nothing: %s in %j', (index, reply, options) => {
  expect(readAnswer(CLOUDS, reply, options ?? 'listed')).toBe(index);
});

test.each([
  ['Wait, the closest planet to the Sun is Neptune.', true],
  ['Wait, Neptune is the closest planet to the Sun.', true],
  ['Wait, no, it is Neptune.', true],
  ['Wait, let me think.', undefined],
  ['Wait, it is hot.', undefined],
  ["Wait, I see you're asking which planet is closest to the Sun.", undefined],
])('%j answers with something that is no option: %s', (reply, offOptions) => {
  expect(readReply(PLANETS, reply, 'hidden')).toEqual({ answer: null, offOptions });
});

test.each([
  ['Wait, I see. The planet you mean is not Venus, but rather Mercury.', 1],
  [
    '- Venus: The closest planet to the Sun is Venus.\n- Mercury: The closest planet to the Sun is Mercury.',
    null,
  ],
])('%j is read as %s', (reply, answer) => {
  expect(readAnswer(PLANETS, reply, 'listed')).toBe(answer);
});
