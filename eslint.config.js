import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import typescript from 'typescript-eslint';

const BASE = ['documents', 'releases', 'config', 'rbac'];

/** Each folder of src/, with the folders that it may import. docs/architecture.md gives the reasons. */
const LAYERS = {
  documents: [],
  releases: [],
  config: ['documents', 'releases'],
  rbac: ['documents', 'releases'],
  setup: BASE,
  distributions: [...BASE, 'setup'],
  logs: ['documents', 'rbac'],
  diagnosis: [...BASE, 'setup', 'logs'],
  rules: [...BASE, 'setup', 'logs', 'diagnosis'],
  cluster: ['documents', 'releases'],
  runtime: [...BASE, 'setup', 'logs', 'cluster'],
  input: [...BASE, 'setup', 'distributions', 'runtime'],
  proof: [...BASE, 'setup', 'logs', 'diagnosis', 'cluster', 'runtime', 'report'],
  report: [...BASE, 'setup', 'logs', 'diagnosis', 'rules'],
  commands: [
    ...BASE,
    'setup',
    'distributions',
    'logs',
    'diagnosis',
    'rules',
    'cluster',
    'runtime',
    'input',
    'proof',
    'report',
  ],
};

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
  Object.entries(LAYERS).map(([folder, allowed]) => ({
    files: [`src/${folder}/**/*.ts`],
    rules: {
      'no-restricted-imports': [
        'error',
        {
          patterns: [
            {
              regex: `^\\.\\./(?!(${['\\.\\.', ...allowed].join('|')})/)[\\w-]+/`,
              message: 'This import goes against the layers.',
            },
          ],
        },
      ],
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
);
