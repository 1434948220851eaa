// What a profile's scores ask for.
import { Field } from '../documents/field.js';
import { pluginsAt } from './framework.js';
import type { Profile } from './profile.js';
import type { Binary } from './registry.js';

export type Aim = 'pack' | 'spread';

/** A plugin's args with their defaults. They have no place in the input. */
export const argsOf = ({ args }: Profile, plugin: string): Field => Field.of(args.get(plugin), plugin, 'built-in');

/** The weight of a plugin at an extension point, or 0 if it does not run there. */
export function weightAt(point: string, plugin: string, profile: Profile, binary: Binary): number {
  const entry = pluginsAt(point, profile, binary).find(({ name }) => name === plugin);
  return entry ? entry.weight || 1 : 0;
}

/** Nothing, for a curve that is flat or that both rises and falls. */
export function aimOfCurve(strategy: Field): Aim | undefined {
  const scores = strategy.get('requestedToCapacityRatio', 'shape').items.map((point) => point.get('score').number ?? 0);
  const steps = scores.slice(1).map((score, index) => score - (scores[index] ?? 0));
  const [rises, falls] = [steps.some((step) => step > 0), steps.some((step) => step < 0)];
  if (rises === falls) return undefined;
  return rises ? 'pack' : 'spread';
}

export function aimOf(strategy: Field): Aim | undefined {
  const type = strategy.get('type').text;
  if (type === 'RequestedToCapacityRatio') return aimOfCurve(strategy);
  return type === 'MostAllocated' ? 'pack' : 'spread';
}
