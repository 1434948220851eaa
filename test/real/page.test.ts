import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { chromiumPath, startBrowser } from '../../scripts/browser.js';
import { toYamlDocuments } from '../../src/core/documents/emit.js';
import { formatSimulation, simulate } from '../../src/index.js';
import { MOST, node, pod, replicated, scoring, times, UNSPREAD } from '../support/cluster.js';
import { folder } from '../support/files.js';
import { describeReal } from '../support/real.js';

const MARKUP = '</script><img src=x onerror="document.title=1"><!--';

describeReal('the page of simulate', (real) =>
  describe.skipIf(!chromiumPath && !process.env.CI)('in Chromium', () => {
    let browser, simulation;
    beforeAll(async () => {
      const objects = [
        ...times(4, (index) => node(`n${index}`, { zone: index < 2 ? 'east' : 'west' })),
        replicated('web', 4, { namespace: 'shop' }),
        pod('big', { requests: { cpu: '4' } }),
        pod(MARKUP),
      ];
      const configs = [scoring({ args: { ...MOST, ...UNSPREAD } })];
      [browser, simulation] = await Promise.all([
        startBrowser(),
        simulate({ ...real, paths: ['-'], stdin: toYamlDocuments(objects), configs, scores: true }),
      ]);
    });
    afterAll(() => browser?.close());

    /** Fails the test if the page logs an error or asks for anything. */
    async function open(shown = simulation, options = {}) {
      const url = pathToFileURL(join(folder({ 'a.html': formatSimulation(shown, 'html') }), 'a.html')).href;
      const [page, seen] = [await browser.newPage(options), []];
      page.on('request', (request) => seen.push(request.url()));
      page.on('console', (message) => seen.push(message.text()));
      page.on('pageerror', (error) => seen.push(error.message));
      onTestFinished(() => page.close().then(() => expect(seen).toEqual([url])));
      await page.goto(url);
      return page;
    }
    const mapOf = (page, run) => page.getByRole('group', { name: `The nodes under ${run}` });
    const fills = (page, property) =>
      mapOf(page, 'stock')
        .locator('i.CPU')
        .evaluateAll((bars, name) => bars.map(({ style }) => style.getPropertyValue(name)), property);

    test('has the runs side by side, and their nodes by zone', async () => {
      const page = await open();
      const [left, right] = await Promise.all(['stock', 'config 1'].map((run) => mapOf(page, run).boundingBox()));
      expect([left.y, left.x + left.width < right.x]).toEqual([right.y, true]);
      expect(await mapOf(page, 'stock').getByRole('heading').allTextContents()).toEqual([
        'east: 2 of 2 nodes used',
        'west: 2 of 2 nodes used',
      ]);
      expect(await fills(page, '--all')).toEqual(times(4, () => '25%'));
    });

    test('filters by namespace and by workload', async () => {
      const page = await open();
      const listed = () => page.locator('#pods tbody th').allTextContents();
      await page.getByLabel('Namespace').selectOption('default');
      expect([await listed(), await fills(page, '--chosen')]).toEqual([['default/big'], times(4, () => '0%')]);
      await page.getByLabel('Namespace').selectOption('');
      await page.getByLabel('Workload').selectOption('Deployment/web');
      expect([await listed(), await fills(page, '--chosen')]).toEqual([
        times(4, (index) => `shop/web-${index}`),
        times(4, () => '25%'),
      ]);
    });

    test("gives a pod's reason or its scores on a click", async () => {
      const page = await open();
      const about = async (name) => {
        await page.getByRole('button', { name }).click();
        const text = await page.getByRole('dialog').innerText();
        await page.getByRole('button', { name: 'Close' }).click();
        return text;
      };
      expect(await about('default/big')).toMatch(
        /stock\s+It has no node: .*4 Insufficient cpu[^]*config 1\s+It went to n\d/,
      );
      expect(await about('shop/web-1')).toMatch(
        /PodTopologySpread decided[^]*PodTopologySpread\s+200[^]*NodeResourcesFit decided/,
      );
    });

    test('works by keyboard alone', async () => {
      const page = await open();
      const focused = async (...keys) => {
        for (const key of keys) await page.keyboard.press(key);
        return page.locator(':focus').innerText();
      };
      expect(await focused('Tab', 'Tab', 'Tab', 'Tab')).toBe('n0');
      expect([await focused('ArrowRight'), await focused('ArrowDown')]).toEqual(['n1', 'n3']);
      expect(await focused('Enter', 'Tab')).toMatch(/^shop\/web-\d$/);
      await focused('Enter');
      expect(await page.getByRole('dialog').innerText()).toContain('It went to n3.');
      expect([await focused('Escape'), await focused('Tab'), await focused('Tab')]).toEqual([
        'n3',
        'n0',
        'default/big',
      ]);
    });

    test.each([
      ['light', true],
      ['dark', false],
    ])('has the contrast of WCAG AA in %s, and fits a telephone', async (colorScheme, isLight) => {
      const page = await open(simulation, { colorScheme, viewport: { width: 360, height: 700 } });
      const luminance = async (selector, property) => {
        const colour = await page
          .locator(selector)
          .first()
          .evaluate((each, name) => globalThis.getComputedStyle(each)[name], property);
        const [red, green, blue] = colour.match(/\d+/g).map((part) => ((part / 255 + 0.055) / 1.055) ** 2.4);
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
      };
      const paper = await luminance('body', 'backgroundColor');
      for (const selector of ['h1', '.quiet', '.link', '.pending', '.empty']) {
        const ink = await luminance(selector, 'color');
        expect(isLight ? paper / ink : ink / paper, selector).toBeGreaterThan(4.5);
      }
      expect(await page.locator('html').evaluate(({ scrollWidth }) => scrollWidth)).toBe(360);
    });

    test('keeps names as text', async () => {
      const page = await open(
        JSON.parse(
          JSON.stringify(simulation).replace(/stock|east|web|n0|Insufficient/g, () =>
            JSON.stringify(MARKUP).slice(1, -1),
          ),
        ),
      );
      await page.locator('#pods button').first().click();
      expect([await page.title(), await page.locator('img').count()]).toEqual(['schedkit simulate', 0]);
      for (const selector of ['h3', 'h4', 'li', 'option', '.node', 'dialog p'])
        expect((await page.locator(selector).allTextContents()).join(), selector).toContain(MARKUP);
    });

    test('draws 1,000 nodes, and only the first of 20,000 pods until more are asked for', async () => {
      const grown = (run) => ({
        ...run,
        nodes: times(1000, (index) => ({ ...run.nodes[0], name: `n${index}` })),
        pods: times(20_000, (index) => ({
          ...run.pods[0],
          scoring: undefined,
          name: `p${index}`,
          node: `n${index % 1000}`,
        })),
      });
      const page = await open({ ...simulation, runs: simulation.runs.map(grown) });
      const counts = () => Promise.all(['.node', '#pods tbody tr'].map((selector) => page.locator(selector).count()));
      expect(await counts()).toEqual([2000, 100]);
      await page.getByRole('button', { name: 'Show more' }).click();
      expect(await counts()).toEqual([2000, 200]);
    });
  }),
);
