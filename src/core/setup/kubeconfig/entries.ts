import type { Certificates } from '../../config/certificates.js';
import { isList, type Field } from '../../documents/field.js';
import type { Launch } from '../launch.js';

export interface KubeconfigContext {
  /** The path at which the scheduler reads it. */
  readonly path: string;
  readonly launch: Launch;
  /** The server that `--master` puts in the place of the kubeconfig's. */
  readonly master?: string;
  readonly now: Date;
  readonly certificates: Certificates;
}

/** The cluster and the user of the current context. Either may be a place that holds nothing. */
export interface CurrentEntries extends KubeconfigContext {
  readonly cluster: Field;
  readonly user: Field;
  /** Without TLS, client-go validates the credentials, but neither loads nor sends them. */
  readonly usesTls: boolean;
}

/** Whether Go finds a string, a list or a map there that is not empty. */
export const isSet = (at: Field): boolean =>
  at.nonEmpty !== undefined || (isList(at.value) ? at.value : at.entries).length > 0;

/** The first of these keys that is set. */
export const firstSet = (entry: Field, ...keys: readonly string[]): Field | undefined =>
  keys.map((key) => entry.get(key)).find(isSet);

/** The setting that gives a certificate or a key: as data, or else as a file. */
export const dataOrPath = (entry: Field, key: string): Field | undefined => firstSet(entry, `${key}-data`, key);

export const hasPodToken = ({ account }: Launch): boolean => account !== undefined && !account.disabledAt;
