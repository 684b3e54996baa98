import type { Question } from '../core/question.ts';

/** Who wrote the built-in questions and their answers. Shown wherever they are offered. */
export const BUILT_IN_LABEL = 'model-written';

function choice(id: string, question: string, choices: string[], answer: number): Question {
  return { id, kind: 'choice', question, choices, answer };
}

function number(id: string, question: string, answer: number, solution: string): Question {
  return { id, kind: 'number', question, choices: [], answer: String(answer), solution };
}

function text(id: string, question: string, answer: string, ...aliases: string[]): Question {
  return { id, kind: 'text', question, choices: [], answer, aliases };
}

/** Examples and calibration material. Each question makes sense without its options. */
// prettier-ignore
export const BUILT_IN_QUESTIONS: Question[] = [
  choice('seasons', 'What causes the seasons on Earth?', ['its distance from the Sun', 'the tilt of its axis', 'the pull of the Moon', 'ocean currents'], 1),
  number('muffins', 'A baker makes 4 trays of 6 muffins and sells 9 of them. How many muffins are left?', 15, 'The trays hold 4 × 6 = 24 muffins. After the sale, 24 - 9 = 15 are left.'),
  text('australia', 'What is the capital of Australia?', 'Canberra'),
  choice('air', 'Which gas makes up most of the air that we breathe?', ['oxygen', 'carbon dioxide', 'nitrogen', 'hydrogen'], 2),
  choice('hottest-planet', 'Which planet has the hottest surface?', ['Venus', 'Mercury', 'Mars', 'Jupiter'], 0),
  number('stickers', 'Noor has 12 stickers and is given 7 more. How many stickers does she have now?', 19, 'She has 12 + 7 = 19 stickers.'),
  choice('camel', 'What does a camel store in its hump?', ['water', 'air', 'salt', 'fat'], 3),
  text('bees', 'What sweet food do bees make from nectar?', 'honey'),
  choice('moonlight', 'Why does the Moon shine at night?', ['it burns gas', 'it reflects sunlight', 'its rocks glow with heat', 'it stores lightning'], 1),
  number('fence', 'A straight fence is 20 metres long, with a post every 5 metres and a post at each end. How many posts does it have?', 5, 'There are 20 / 5 = 4 gaps, and one post more than gaps: 4 + 1 = 5.'),
  choice('largest-organ', 'What is the largest organ of the human body?', ['the liver', 'the brain', 'the skin', 'the heart'], 2),
  choice('puddle', 'What is the process by which a puddle dries up on a warm day?', ['evaporation', 'condensation', 'erosion', 'freezing'], 0),
  number('bus', 'A bus carries 23 passengers. At a stop, 8 get off and 5 get on. How many passengers are on the bus now?', 20, 'After 8 get off there are 23 - 8 = 15. With 5 more there are 15 + 5 = 20.'),
  text('gold', 'Which metal has the chemical symbol Au?', 'gold'),
  choice('dolphin', 'To which class of animals does the dolphin belong?', ['fish', 'amphibians', 'reptiles', 'mammals'], 3),
  choice('vein-blood', 'What colour is the blood inside human veins?', ['blue', 'dark red', 'green', 'colourless'], 1),
  number('cyclist', 'A cyclist rides at 15 kilometres an hour for 3 hours. How many kilometres does she ride?', 45, 'She rides 15 × 3 = 45 kilometres.'),
  choice('bulls', 'What makes a bull charge at a cape?', ['the red colour', 'the smell', 'the movement', 'the shine'], 2),
  text('nearest-star', 'Which star is nearest to Earth?', 'the Sun', 'Sol'),
  choice('ice', 'Why does ice float on water?', ['it is less dense than water', 'it is colder than water', 'it is harder than water', 'it holds no salt'], 0),
  number('towels', 'On a washing line, 2 towels dry in 3 hours. How many hours do 6 towels take, if they all hang side by side?', 3, 'The towels dry at the same time, so 6 towels also take 3 hours.'),
  choice('thunder', 'Why do we see lightning before we hear its thunder?', ['thunder starts later', 'our eyes are in front of our ears', 'clouds hold the sound back', 'light travels faster than sound'], 3),
  choice('antibiotics', 'Which kind of germ do antibiotics kill?', ['viruses', 'bacteria', 'prions', 'pollen'], 1),
  number('jacket', 'A jacket costs $80 and is marked down by 25%. What is its new price in dollars?', 60, 'The discount is 80 × 0.25 = 20 dollars, so the price is 80 - 20 = 60.'),
  text('ocean', 'Which is the largest ocean on Earth?', 'the Pacific'),
  choice('green-leaves', 'Which substance makes leaves green?', ['melanin', 'starch', 'chlorophyll', 'keratin'], 2),
  choice('tides', 'What is the main cause of the ocean tides?', ["the Moon's gravity", 'strong winds', 'undersea earthquakes', 'melting ice'], 0),
  number('pencils', 'A teacher shares 36 pencils equally among 9 children. How many pencils does each child get?', 4, 'Each child gets 36 / 9 = 4 pencils.'),
  choice('tree-mass', "Where does most of a tree's dry mass come from?", ['minerals in the soil', 'sunlight', 'its seed', 'carbon dioxide in the air'], 3),
  text('tadpole', 'What animal does a tadpole grow into?', 'a frog', 'frogs', 'toad', 'toads'),
  number('sisters', 'Leo is 6 and his sister is half his age. How old will his sister be when Leo is 20?', 17, 'His sister is 6 / 2 = 3, so she is 3 years younger. She will be 20 - 3 = 17.'),
  choice('compass', 'What makes a compass needle point north?', ['the North Star', "Earth's magnetic field", 'the wind', "Earth's gravity"], 1),
  choice('sky', 'Why is the daytime sky blue?', ['it reflects the oceans', 'oxygen is a blue gas', 'air scatters blue light the most', 'the Sun gives off only blue light'], 2),
  number('legs', 'A pen holds 3 hens and 2 goats. How many legs do the animals have in all?', 14, 'The hens have 3 × 2 = 6 legs and the goats have 2 × 4 = 8. That makes 6 + 8 = 14.'),
  text('desert', 'On which continent is the largest desert on Earth, counting cold deserts too?', 'Antarctica', 'Antarctic'),
  choice('diamond', 'Which element is a diamond made of?', ['carbon', 'silicon', 'calcium', 'iron'], 0),
  number('film', 'A film lasts 2 hours and 15 minutes. How many minutes is that?', 135, 'Two hours are 2 × 60 = 120 minutes, and 120 + 15 = 135.'),
  choice('orbit', 'Why do astronauts float inside a space station?', ['there is no gravity there', 'their suits lift them', 'the air is too thin', 'they are in free fall'], 3),
  text('sunshine-vitamin', 'Which vitamin does human skin make in sunlight?', 'vitamin D', 'vitamin D3', 'cholecalciferol'),
  number('spiders', 'How many legs do 5 spiders have in all?', 40, 'A spider has 8 legs, so 5 spiders have 5 × 8 = 40.'),
];
