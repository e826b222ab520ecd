import { dirname, relative, resolve, sep } from 'node:path';
import js from '@eslint/js';
import { defineConfig, includeIgnoreFile } from 'eslint/config';
import { createNodeResolver, importX } from 'eslint-plugin-import-x';
import globals from 'globals';
import tseslint from 'typescript-eslint';

const SOURCE_EXTENSIONS = ['.ts', '.tsx'];

/** From the top down. A folder of src/ imports only from itself and from later rows. */
const LAYERS = [
  ['extension'],
  ['editor', 'cli', 'loading'],
  ['agents', 'export'],
  ['gateway', 'catalog', 'serverForm', 'agentSetup'],
  ['workspace'],
  ['pool'],
  ['connection'],
  ['config', 'trust', 'tools'],
  ['storage'],
  ['contracts'],
];

/** The name of a folder of src/, or else of what holds the path at the top of the project. */
function partOf(path) {
  const [top, second] = relative(import.meta.dirname, path).split(sep);
  return top === 'src' ? second.replace(/\.ts$/, '') : top;
}

function mayImport(from, to) {
  if (from === to) return true;
  if (from === 'webview') return to === 'contracts';
  const depthOf = (part) => LAYERS.findIndex((row) => row.includes(part));
  return to === 'media' || to === 'package.json' || depthOf(to) > depthOf(from);
}

/** Why this file may not import this module, if it may not. */
function importFault(file, specifier) {
  const from = partOf(file);
  if (specifier.startsWith('.')) {
    const to = partOf(resolve(dirname(file), specifier));
    return mayImport(from, to) ? undefined : `Imports run one way: ${from} may not import ${to}.`;
  }
  if (specifier === 'vscode' && from !== 'editor' && from !== 'extension') {
    return 'Only src/editor and src/extension.ts import vscode. Take what you need as a small interface.';
  }
  if (specifier.startsWith('@vscode/webview-ui-toolkit') && !file.includes(`${sep}webview${sep}ui${sep}`)) {
    return 'Only webview/ui imports the toolkit.';
  }
  if (specifier.startsWith('node:') && from === 'webview') return 'The webview runs in a browser.';
  return undefined;
}

const importDirection = {
  create: (context) => ({
    'ImportDeclaration, ImportExpression, ExportAllDeclaration, ExportNamedDeclaration, TSImportType'({ source }) {
      const message = typeof source?.value === 'string' && importFault(context.filename, source.value);
      if (message) context.report({ node: source, message });
    },
  }),
};

export default defineConfig(
  includeIgnoreFile(resolve(import.meta.dirname, '.gitignore')),
  js.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    linterOptions: { reportUnusedDisableDirectives: 'error' },
    rules: {
      eqeqeq: ['error', 'always', { null: 'ignore' }],
      'no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
      'prefer-const': 'error',
      // Patchbay searches untrusted text for control characters on purpose.
      'no-control-regex': 'off',
    },
  },
  {
    files: ['**/*.{ts,tsx,mts}'],
    extends: [tseslint.configs.recommended],
    rules: { '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }] },
  },
  {
    files: ['src/**/*.ts', 'webview/**/*.{ts,tsx}'],
    extends: [tseslint.configs.recommendedTypeCheckedOnly],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    plugins: { patchbay: { rules: { 'import-direction': importDirection } } },
    rules: {
      'patchbay/import-direction': 'error',
      'no-console': 'error',
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
      // Passing on an abort reason or a caught value is right, though its type is unknown.
      '@typescript-eslint/prefer-promise-reject-errors': [
        'error',
        { allowThrowingAny: true, allowThrowingUnknown: true },
      ],
    },
  },
  {
    files: ['src/**/*.ts', 'webview/**/*.{ts,tsx}'],
    plugins: { 'import-x': importX },
    settings: {
      'import-x/extensions': SOURCE_EXTENSIONS,
      'import-x/resolver-next': [createNodeResolver({ extensions: SOURCE_EXTENSIONS })],
    },
    rules: { 'import-x/no-cycle': ['error', { includeTypes: true, ignoreExternal: true }] },
  },
  {
    files: ['test/**'],
    languageOptions: { globals: globals.mocha },
    rules: {
      '@typescript-eslint/no-explicit-any': 'off',
      'no-restricted-properties': [
        'error',
        ...['describe', 'it'].flatMap((object) => ['only', 'skip'].map((property) => ({ object, property }))),
      ],
    },
  },
);
