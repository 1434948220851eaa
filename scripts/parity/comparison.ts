// What the differential runs have in common.
import { Random } from './random.js';

export interface Tally {
  readonly compared: number;
  /** How many the real binary accepted or allowed: a run in which it is near 0 or near all shows little. */
  readonly accepted: number;
  readonly disagreements: readonly string[];
  /** The inputs with the real answers, for a replay without the binary. */
  readonly records: readonly object[];
}

/** One side of kube-scheduler on which schedkit must agree with it. */
export interface Comparison<Input, Answer extends { readonly accepted: boolean }> {
  readonly draw: (random: Random, release: string) => Input;
  readonly ask: (binary: string, input: Input) => Promise<Answer>;
  /** How schedkit disagrees, if it does. */
  readonly differ: (release: string, input: Input, answer: Answer) => Promise<string | undefined>;
  /** The part of an answer that is recorded. */
  readonly kept: (answer: Answer) => Answer;
}

export async function compare<Input, Answer extends { readonly accepted: boolean }>(
  { draw, ask, differ, kept }: Comparison<Input, Answer>,
  binary: string,
  release: string,
  count: number,
  seed: number,
): Promise<Tally> {
  const disagreements: string[] = [];
  const records: { input: Input; answer: Answer }[] = [];
  let next = 0;
  const work = async () => {
    while (next < count) {
      const index = next++;
      const input = draw(new Random(seed * 1_000_000 + index), release);
      const answer = await ask(binary, input);
      records[index] = { input, answer: kept(answer) };
      const disagreement = await differ(release, input, answer);
      if (disagreement) disagreements.push(`# ${release}, number ${index}: ${disagreement}\n${JSON.stringify(input)}`);
    }
  };
  await Promise.all([work(), work()]);
  return { compared: count, accepted: records.filter(({ answer }) => answer.accepted).length, disagreements, records };
}
