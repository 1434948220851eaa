import type { Moment } from './events.js';

const TIME =
  /(\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d)|\b[IWEF](\d\d)(\d\d) (\d\d:\d\d:\d\d)|"(?:ts|time)":\s*([\d.]+(?:e\+?\d+)?)|^([A-Z][a-z]{2} [ \d]\d) (\d\d:\d\d:\d\d)/;

/** The first time stamp of a line: RFC 3339, klog's, a Unix time in JSON, or the journal's. */
export function momentOf(text: string, line: number): Moment {
  const [, iso, month, day = '', clock = '', epoch, date, dateClock = ''] = TIME.exec(text) ?? [];
  if (iso) return { line, time: iso.replace('T', ' '), ms: Date.parse(`${iso.replace(' ', 'T')}Z`) };
  if (month) return { line, time: `${month}-${day} ${clock}`, ms: Date.parse(`2000-${month}-${day}T${clock}Z`) };
  if (date) return { line, time: `${date} ${dateClock}`, ms: Date.parse(`${date} 2000 ${dateClock} UTC`) };
  // zap counts seconds, and Kubernetes' own JSON format milliseconds.
  const ms = Number(epoch) * (Number(epoch) < 1e11 ? 1000 : 1);
  return ms < 1e14 ? { line, time: new Date(ms).toISOString().slice(0, 19).replace('T', ' '), ms } : { line };
}
