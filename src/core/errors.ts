export type ErrorCode =
  | 'usage'
  | 'unreadable'
  | 'unwritable'
  | 'limit'
  | 'nothing-recognised'
  | 'invalid-config'
  | 'relative-data-dir'
  | 'nothing-to-tune'
  | 'missing-tool'
  | 'cluster'
  | 'process';

/** A command could not do its job. The message is complete without a stack trace. */
export class SchedkitError extends Error {
  override readonly name: string = 'SchedkitError';

  constructor(
    readonly code: ErrorCode,
    message: string,
  ) {
    super(message);
  }
}

export class RelativeDataDirError extends SchedkitError {
  override readonly name = 'RelativeDataDirError';

  constructor(readonly dataDir: string) {
    super(
      'relative-data-dir',
      `the data directory ${JSON.stringify(dataDir)} is relative, so it would resolve against wherever the server starts; give an absolute path`,
    );
  }
}

export class NothingToTuneError extends SchedkitError {
  override readonly name = 'NothingToTuneError';

  constructor() {
    super(
      'nothing-to-tune',
      'there is nothing to tune, so no one would read the file; give --config, --preset or --set',
    );
  }
}

export function errnoOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}

const ERRNO_WORDS: Record<string, string> = {
  ENOENT: 'no such file or folder',
  EACCES: 'permission denied',
  EPERM: 'permission denied',
  EISDIR: 'it is a folder',
  ENOTDIR: 'a part of the path is not a folder',
  EEXIST: 'a file is in the way',
  ELOOP: 'a loop of symbolic links',
  ENOSPC: 'no space left on the device',
  EROFS: 'the file system is read-only',
};

/** The cause of a caught error, in words. */
export function causeOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const words = ERRNO_WORDS[errnoOf(error) ?? ''] ?? error.message;
  return error.cause === undefined ? words : `${words} (${causeOf(error.cause)})`;
}
