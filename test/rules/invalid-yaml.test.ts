import { binding } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

const pod = (body) => ({ 'a.yaml': `apiVersion: v1\nkind: ConfigMap\nmetadata:\n${body}\n` });

ruleCases('invalid-yaml', {
  valid: {
    'a no-break space inside a value': pod('  name: a\ndata:\n  text: "a\u00a0b"'),
    'a broken file that is no manifest': { ...pod('  name: a'), 'notes.yaml': 'a: [' },
    'JSON with comments that is no manifest': { ...pod('  name: a'), 'tasks.json': '{\n// a: b: c\n"kind": "build"}' },
    'a template whose placeholders are quoted': {
      ...pod('  name: a'),
      't.yaml': binding('ClusterRole/view', undefined, { name: '{{ .Release.Name }}' }),
    },
    'a raw template': { ...pod('  name: a'), 't.yaml': 'kind: Role\n{{- if .x }}\nrules: [\n' },
  },
  invalid: {
    'a tab': { files: pod('\tname: a'), says: /a tab is used for indentation/, marks: '\t' },
    'a fault in a file whose strings hold templates': {
      files: pod('  name: a\ndata:\n  alert: "{{ $value }}"\n  a: b\n  c: d\n  e: f: g'),
      says: /cannot be read/,
      marks: ':',
    },
    'a Markdown fence': { files: pod('  name: a\n```'), says: /Markdown code fence/, marks: '`' },
    'bare carriage returns': {
      files: { 'a.yaml': 'apiVersion: v1\r---\rkind: Role\r' },
      says: /bare carriage return/,
      marks: '\r',
    },
    'a no-break space': { files: pod('\u00a0\u00a0name: a'), says: /no-break space/, marks: '\u00a0' },
    'UTF-16 without a byte order mark': {
      files: { 'a.yaml': Buffer.from('apiVersion: v1\nkind: Pod\n', 'utf16le') },
      says: /NUL bytes.*Save it as UTF-8/,
    },
    'one broken document, and still checks the next': {
      files: { 'a.yaml': 'kind: Role\na: b: c\n---\napiVersion: v1\nmetadata: {name: a}\n' },
      says: /cannot be read/,
      marks: ':',
      also: ['error malformed-object'],
    },
  },
});
