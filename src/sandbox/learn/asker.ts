import { availableParallelism } from 'node:os';
import { limitAsync } from 'es-toolkit/promise';
import { CONFIG_HEADER } from '../../core/config/schema.js';
import type { Field } from '../../core/documents/field.js';
import { toJson } from '../../core/documents/json-values.js';
import { firstRoot } from '../../core/documents/parse.js';
import { SchedkitError } from '../../core/errors.js';
import { askBinary } from '../ask-binary.js';

/** The kube-scheduler whose facts are learnt. */
export interface Learnee {
  readonly binary: string;
  /** The flags of its own that it is always given. */
  readonly args: readonly string[];
  /** What it must not be quoted with. */
  readonly secrets: readonly string[];
  readonly signal: AbortSignal;
}

/** For `catch`: what the scheduler or its server would not do is an answer. An interruption is none. */
export function failureOf(error: unknown): SchedkitError {
  if (error instanceof SchedkitError) return error;
  throw error;
}

/** Has a kube-scheduler load configs, a few at a time. */
export class Asker {
  private readonly limited = limitAsync(askBinary, availableParallelism());

  constructor(
    readonly learnee: Learnee,
    private readonly folder: string,
  ) {}

  /** The config as the binary completes it, or its words if it refuses. */
  async ask(config: object, args: readonly string[] = [], server?: string): Promise<Field | string> {
    const { binary, args: own, secrets, signal } = this.learnee;
    signal.throwIfAborted();
    const verdict = await this.limited(binary, toJson({ ...CONFIG_HEADER, ...config }), this.folder, {
      args: [...own, ...args],
      secrets,
      server,
    });
    signal.throwIfAborted();
    return verdict.accepted
      ? firstRoot({ name: 'written', origin: 'generated', text: verdict.written })
      : verdict.message;
  }

  /** Empty if it accepts. */
  async refusal(config: object, args?: readonly string[], server?: string): Promise<string> {
    const answer = await this.ask(config, args, server);
    return typeof answer === 'string' ? answer : '';
  }

  /** For a config that it must accept. */
  async written(config: object, args: readonly string[] = []): Promise<Field> {
    const answer = await this.ask(config, args);
    if (typeof answer !== 'string') return answer;
    throw new SchedkitError('process', `${this.learnee.binary} refuses a config that it should take: ${answer}`);
  }
}
