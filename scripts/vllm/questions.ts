/** Questions for the benchmarks. None has been asked before, so no cache knows more than their template. */
export function freshQuestions(count: number): { question: string; answer: number }[] {
  const first = Date.now() % 1e6;
  return Array.from({ length: count }, (_, at) => ({
    question: `A farm has ${first + at} sheep and buys 25 more. How many has it now? Explain each step at length.`,
    answer: first + at + 25,
  }));
}
