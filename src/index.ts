/// <reference types="node" preserve="true" />
export { accessReviewer, canI, listAccess, whoCan } from './commands/access.js';
export type { AccessPath, Answer, HeldRule, Holder, Question, Subject } from './commands/access.js';
export { check, type CheckOptions } from './commands/check.js';
export { explain, type ExplainOptions } from './commands/explain.js';
export { k3sSchedulerArgs, render } from './commands/render.js';
export type { Rendering, RenderOptions, TargetName, TuningOptions } from './commands/render.js';
export { listRules, type RuleInfo } from './commands/rules.js';
export { SchedulerFailure, type RunEvent, type RunOptions } from './commands/run-options.js';
export { run } from './commands/run.js';
export type { SessionOptions } from './commands/session.js';
export { verify, type VerifyOptions } from './commands/verify.js';
export { writeRendering } from './commands/write-rendering.js';
export type { SchedulerConfig } from './config/config-type.js';
export { configJsonSchema } from './config/json-schema.js';
export type { PresetName } from './config/presets.js';
export type { RenderedFile } from './distributions/plan.js';
export { NothingToTuneError, RelativeDataDirError, SchedkitError, type ErrorCode } from './errors.js';
export { KNOWN_RELEASES } from './releases/version.js';
export { formatReport, VERSION, type Format } from './report/index.js';
export type {
  Change,
  Finding,
  Location,
  ProofStep,
  Related,
  Report,
  Scheduler,
  VerifyReport,
} from './report/report.js';
export { findBinary, type BinaryOptions } from './runtime/binaries.js';
export { startControlPlane, type ControlPlane, type ControlPlaneOptions } from './runtime/control-plane.js';
export { startService, Supervisor, type Service, type ServiceDefinition } from './runtime/service.js';
export type { TlsOptions } from './runtime/tls.js';
export type { NotChecked, Severity } from './setup/launch.js';
