import type { Field } from '../documents/field.js';
import { isAtOrBelow, type Place } from '../documents/locate.js';
import type { Source } from '../documents/source.js';
import type { DeniedRequest, SignalKind, Symptom } from '../logs/events.js';
import type { Binding } from '../rbac/objects.js';
import type { AccessRequest } from '../rbac/request.js';

/** Something that goes wrong: as a log shows it, as `verify` meets it, or as a rule foresees it. */
export type Failure =
  | Symptom
  | (DeniedRequest & { readonly kind: 'denial' })
  /** The API server refuses to store an object. */
  | { readonly kind: 'object-refused'; readonly object: Field }
  | { readonly kind: 'role-missing'; readonly binding: Binding }
  | { readonly kind: 'unreadable'; readonly source: Source }
  /** A hosted scheduler connects to the management cluster. */
  | { readonly kind: 'wrong-cluster' };

/** Whether a failure follows from a fault. */
export type Prediction = (failure: Failure) => boolean;

export const denialOf = (user: string, request: AccessRequest): Failure => ({ kind: 'denial', user, request });

/** Predicts a known failure. If the log says what it is about, that must include `about`. */
export const symptom =
  (kind: SignalKind, about = ''): Prediction =>
  (failure) =>
    failure.kind === kind && (!failure.subject || failure.subject.includes(about));

/** Predicts that a user is denied the requests that pass a test, or all. */
export const denialsOf =
  (user: string, test: (request: AccessRequest) => boolean = () => true): Prediction =>
  (failure) =>
    failure.kind === 'denial' && failure.user === user && test(failure.request);

/** Predicts that the API server refuses the object that holds a place. */
export const refusalAt =
  (at: Place): Prediction =>
  (failure) =>
    failure.kind === 'object-refused' && isAtOrBelow(at, failure.object);

export const anyOf =
  (...predictions: readonly (Prediction | false | undefined)[]): Prediction =>
  (failure) =>
    predictions.some((predicts) => predicts && predicts(failure));
