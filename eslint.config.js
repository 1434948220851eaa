import { builtinModules } from 'node:module';
import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import typescript from 'typescript-eslint';

const BASE = ['documents', 'releases', 'config', 'rbac'];

/** Each folder of src/core/, with the others that it may import. docs/architecture.md gives the reasons. */
const CORE_LAYERS = {
  documents: [],
  origins: ['documents'],
  gitops: ['documents'],
  releases: ['documents'],
  rbac: ['documents', 'releases'],
  config: ['documents', 'releases', 'rbac', 'placement'],
  logs: ['documents', 'rbac'],
  placement: ['documents'],
  fit: ['documents', 'placement'],
  setup: [...BASE, 'logs'],
  distributions: [...BASE, 'logs', 'setup'],
  diagnosis: [...BASE, 'logs', 'setup', 'placement'],
  rules: [...BASE, 'logs', 'setup', 'placement', 'diagnosis'],
  report: [...BASE, 'logs', 'setup', 'diagnosis', 'rules'],
  simulation: [...BASE, 'setup', 'placement', 'report'],
  engine: [...BASE, 'gitops', 'logs', 'setup', 'distributions', 'diagnosis', 'rules', 'report'],
  pending: [...BASE, 'logs', 'setup', 'placement', 'fit', 'diagnosis', 'rules', 'report', 'simulation', 'engine'],
  comparison: [...BASE, 'setup', 'diagnosis', 'report', 'engine'],
  audit: [...BASE, 'logs', 'setup', 'diagnosis', 'rules', 'report', 'engine'],
};

/** Each of these imports only those before it. */
const OUTER_LAYERS = ['core', 'node', 'sandbox', 'commands', 'cli'];
const above = (layer) => OUTER_LAYERS.slice(OUTER_LAYERS.indexOf(layer) + 1);

const against = (folders) => ({
  regex: `^(\\.\\./)+(${folders.join('|')})/`,
  message: 'This import goes against the layers.',
});

const NO_NODE = 'The core runs without Node: reach this through a port.';

const nodeGlobals = [
  'process',
  'console',
  'Buffer',
  'URL',
  'AbortController',
  'AbortSignal',
  'performance',
  'setTimeout',
  '__dirname',
];

export default defineConfig(
  { ignores: ['dist/'] },
  js.configs.recommended,
  {
    files: ['**/*.js', '**/*.cjs'],
    languageOptions: { globals: Object.fromEntries(nodeGlobals.map((name) => [name, 'readonly'])) },
  },
  {
    files: ['src/**/*.ts', 'scripts/**/*.ts'],
    extends: [typescript.configs.strictTypeChecked, typescript.configs.stylisticTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true, allowBoolean: true }],
      '@typescript-eslint/no-confusing-void-expression': [
        'error',
        { ignoreArrowShorthand: true, ignoreVoidOperator: true },
      ],
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
    },
  },
  { files: ['test/**/*.ts'], extends: [typescript.configs.recommended] },
  {
    files: ['src/page/**/*.ts'],
    rules: { 'no-restricted-imports': ['error', { patterns: [against(above('core'))] }] },
  },
  ['node', 'sandbox', 'commands'].map((layer) => ({
    files: [`src/${layer}/**/*.ts`],
    rules: {
      'no-restricted-imports': ['error', { patterns: [against(above(layer))] }],
      // The library returns data.
      'no-console': 'error',
      'no-restricted-properties': [
        'error',
        ...['env', 'exit', 'exitCode', 'stdout', 'stderr', 'stdin'].map((property) => ({
          object: 'process',
          property,
        })),
      ],
    },
  })),
  [
    ['*.ts', []],
    ...Object.entries(CORE_LAYERS).map(([folder, allowed]) => [`${folder}/**/*.ts`, [folder, ...allowed]]),
  ].map(([files, allowed]) => ({
    files: [`src/core/${files}`],
    rules: {
      'no-restricted-imports': [
        'error',
        {
          paths: builtinModules.map((name) => ({ name, message: NO_NODE })),
          patterns: [
            { regex: '^node:', message: NO_NODE },
            against([...above('core'), ...Object.keys(CORE_LAYERS).filter((other) => !allowed.includes(other))]),
          ],
        },
      ],
      'no-restricted-globals': [
        'error',
        ...['process', 'Buffer', 'console', 'global', 'require', '__dirname', 'setImmediate'].map((name) => ({
          name,
          message: NO_NODE,
        })),
      ],
      'no-restricted-syntax': [
        'error',
        { selector: 'ImportExpression, TSQualifiedName[left.name="NodeJS"]', message: NO_NODE },
      ],
    },
  })),
);
