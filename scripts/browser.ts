import { chromium, type Browser } from 'playwright-core';
import which from 'which';

export const chromiumPath = which.sync('chromium', { nothrow: true }) ?? which.sync('google-chrome', { nothrow: true });

export function startBrowser(): Promise<Browser> {
  if (chromiumPath === null) throw new Error('there is no chromium on PATH');
  return chromium.launch({ executablePath: chromiumPath, args: ['--disable-gpu', '--disable-quic'] });
}
