import { sha256 } from '@noble/hashes/sha2.js';
import { toBase64 } from '../documents/text.js';
import { printableJson } from '../report/printable.js';
import type { TextStyle } from '../report/text.js';
import type { Simulation } from './simulation.js';
import { simulationText } from './text.js';

/** src/page/, which the build bundles into these two strings. */
declare const PAGE_SCRIPT: string, PAGE_STYLE: string;

export const SIMULATION_FORMATS = ['text', 'json', 'html'] as const;
export type SimulationFormat = (typeof SIMULATION_FORMATS)[number];

/** The page may run its own script and style, and load nothing. The report is data that cannot end its element. */
function pageOf(simulation: Simulation): string {
  const [script, style] = [PAGE_SCRIPT, PAGE_STYLE];
  const allowed = (text: string) => `'sha256-${toBase64(sha256(new TextEncoder().encode(text)))}'`;
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; script-src ${allowed(script)}; style-src ${allowed(style)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>schedkit simulate</title>
<style>${style}</style>
<body>
<noscript>This page draws its report with a script. --format text and --format json need none.</noscript>
<script type="application/json" id="simulation">${printableJson(simulation).replaceAll('<', '\\u003c')}</script>
<script>${script}</script>
</body>
</html>
`;
}

export function formatSimulation(simulation: Simulation, format: SimulationFormat = 'text', style?: TextStyle): string {
  if (format === 'text') return simulationText(simulation, style);
  return format === 'html' ? pageOf(simulation) : printableJson(simulation, 2);
}
