/// <reference types="node" preserve="true" />
export { accessReviewer, canI, listAccess, whoCan } from './commands/access.js';
export type { AccessPath, Answer, HeldRule, Holder, Question, Subject } from './commands/access.js';
export { audit, type AuditOptions } from './commands/audit.js';
export type { AuditedIdentity, AuditReport } from './core/audit/report.js';
export { check, type CheckOptions } from './commands/check.js';
export { diff, type DiffOptions } from './commands/diff.js';
export type * from './core/comparison/comparison.js';
export { formatDiff, type DiffFormat } from './core/comparison/format.js';
export { explain, type ExplainOptions } from './commands/explain.js';
export { learn, type Learned, type LearnOptions } from './commands/learn.js';
export { k3sSchedulerArgs, render } from './commands/render.js';
export type { Rendering, RenderOptions, TargetName, TuningOptions } from './commands/render.js';
export { renderInto, type RenderedInto, type RenderIntoOptions } from './commands/render-into.js';
export { listRules, type RuleInfo } from './commands/rules.js';
export { SchedulerFailure, type RunEvent, type RunOptions } from './commands/run/options.js';
export { run } from './commands/run/run.js';
export type { SimulateOptions, SimulationProgress } from './commands/simulate/options.js';
export { simulate } from './commands/simulate/simulate.js';
export type { SessionOptions } from './node/session.js';
export { verify, type VerifyOptions } from './commands/verify.js';
export { why, type WhyOptions } from './commands/why.js';
export type { NodeVerdict, PodState, PodVerdict, WhyReport } from './core/report/pods.js';
export { writeRendering } from './node/files/write-rendering.js';
export type { SchedulerConfig } from './core/config/config-type.js';
export { configJsonSchema } from './core/config/json-schema.js';
export type { PresetName } from './core/config/presets.js';
export type { RenderedFile } from './core/distributions/plan.js';
export { NothingToTuneError, RelativeDataDirError, SchedkitError, type ErrorCode } from './core/errors.js';
export { KNOWN_RELEASES } from './core/releases/version.js';
export { formatReport, VERSION, type Format } from './core/report/index.js';
export type {
  BaselineEntry,
  BaselineOutcome,
  Change,
  Coverage,
  Excerpt,
  Finding,
  FindingIdentity,
  Location,
  ProofStep,
  Related,
  Replacement,
  Report,
  Scheduler,
  VerifyReport,
} from './core/report/report.js';
export type { Amounts } from './core/placement/amounts.js';
export { formatSimulation, type SimulationFormat } from './core/simulation/format.js';
export type { SimulatedNode, SimulatedPod, SimulatedRun, Simulation } from './core/simulation/simulation.js';
export type { BindingOptions, NodeOptions, PodName, PodOptions } from './sandbox/fixtures.js';
export { findBinary, type BinaryOptions } from './node/binaries/binaries.js';
export { startControlPlane, type ControlPlane, type ControlPlaneOptions } from './sandbox/control-plane.js';
export { startService, Supervisor, type Service, type ServiceDefinition } from './node/processes/service.js';
export type { TlsOptions } from './core/setup/tls.js';
export type { Assumption, AssumptionKind, NotChecked, Severity } from './core/statement.js';
