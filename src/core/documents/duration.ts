export const SECOND = 1_000_000_000n;

const UNITS = new Map([
  ['ns', 1n],
  ['us', 1_000n],
  ['\u00b5s', 1_000n],
  ['\u03bcs', 1_000n],
  ['ms', 1_000_000n],
  ['s', SECOND],
  ['m', 60n * SECOND],
  ['h', 3600n * SECOND],
]);

/** Go's `time.ParseDuration`, in nanoseconds. */
export function parseDuration(text: string): bigint | undefined {
  const negative = text.startsWith('-');
  const body = text.replace(/^[-+]/, '');
  if (body === '0') return 0n;
  if (body === '') return undefined;
  const term = /(\d*)(?:\.(\d*))?([^\d.]*)/y;
  let total = 0n;
  while (term.lastIndex < body.length) {
    const [, whole = '', fraction = '', unitName = ''] = term.exec(body) ?? [];
    const unit = UNITS.get(unitName);
    if (unit === undefined || whole + fraction === '') return undefined;
    // Go works out the fraction in floating point, from as many digits as fit 63 bits.
    const digits = fraction.slice(0, 18);
    total += BigInt(whole) * unit + BigInt(Math.trunc(Number(digits) * (Number(unit) / 10 ** digits.length)));
  }
  if (total > 2n ** 63n - (negative ? 0n : 1n)) return undefined;
  return negative ? -total : total;
}

/** Go's `Duration.String`. */
export function formatDuration(nanoseconds: bigint): string {
  if (nanoseconds < 0n) return `-${formatDuration(-nanoseconds)}`;
  if (nanoseconds === 0n) return '0s';
  const decimal = (value: bigint, unit: bigint) => {
    const fraction = String(unit + (value % unit))
      .slice(1)
      .replace(/0+$/, '');
    return `${value / unit}${fraction ? `.${fraction}` : ''}`;
  };
  if (nanoseconds < 1_000n) return `${nanoseconds}ns`;
  if (nanoseconds < 1_000_000n) return `${decimal(nanoseconds, 1_000n)}\u00b5s`;
  if (nanoseconds < SECOND) return `${decimal(nanoseconds, 1_000_000n)}ms`;
  const minutes = nanoseconds / (60n * SECOND);
  const seconds = `${decimal(nanoseconds % (60n * SECOND), SECOND)}s`;
  if (minutes === 0n) return seconds;
  return `${minutes >= 60n ? `${minutes / 60n}h` : ''}${minutes % 60n}m${seconds}`;
}
