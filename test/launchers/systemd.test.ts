import { expect, test } from 'vitest';
import { variablesInFile } from '../../src/core/distributions/systemd/environment-file.js';
import { unitsIn } from '../../src/core/distributions/systemd/unit-file.js';
import { formatReport } from '../../src/index.js';
import { checkFiles, explainText, summaryOf } from '../support/files.js';
import { CONF } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

const NAME = 'kube-scheduler.service';
const PROGRAM = '/usr/bin/kube-scheduler';
const START = `ExecStart=${PROGRAM} --kubeconfig=${CONF}`;
const service = (...lines) => `[Service]\n${lines.join('\n')}\n`;
const unit = (...lines) => ({ [NAME]: service(...lines) });
const withDropIn = (text, ...lines) => ({ ...unit(...lines, START), [`${NAME}.d/override.conf`]: text });
const onNode = (environment, ...lines) => ({
  [`host/etc/systemd/system/${NAME}`]: service('EnvironmentFile=/etc/default/%N', ...lines),
  ...(environment && { 'host/etc/default/kube-scheduler': environment }),
});

ruleCases('launcher-setting', {
  valid: {
    'comments between continued lines': unit(`${START} \\`, '# --v=4 \\', '  ; note', '  --v=2'),
    'CRLF line ends': { [NAME]: service(`ExecStart=${PROGRAM} \\`, `--kubeconfig=${CONF}`).replaceAll('\n', '\r\n') },
    'a backslash before a blank line': unit(`${START} \\`, '', 'Restart=always'),
    'a backslash that ends a comment': unit('# old \\', START),
    'a name for the process': unit(`ExecStart=-@${PROGRAM} scheduler --kubeconfig=${CONF}`),
    'a value on a line of its own': unit(`${START} --feature-gates \\`, '  AllAlpha=false'),
    'a bare program': unit(`ExecStart=kube-scheduler --kubeconfig=${CONF}`),
    'a drop-in that resets': withDropIn(service('ExecStart=', `${START} --v=2`)),
    'a slip in a command that is replaced': {
      ...unit(`${START} \\ `, '--v=2'),
      [`${NAME}.d/a.conf`]: service('ExecStart=', START),
    },
    'a drop-in that resets, without its unit': { [`${NAME}.d/a.conf`]: service('ExecStart=', START) },
    'several commands of a oneshot service': unit('Type=oneshot', 'ExecStart=/bin/true ; /bin/true', START),
    'a section of its own': unit(START, '[X-Own]', 'ExecStart=/bin/true'),
    'a script that expands a variable': unit(
      `Environment=K=${CONF}`,
      `ExecStart=/bin/sh -c 'exec ${PROGRAM} --kubeconfig=$K'`,
    ),
    'placeholders for envsubst': unit(`ExecStart=\${BIN}/kube-scheduler --kubeconfig=${CONF} --bind-address=\${IP}`),
    'a Jinja template': unit(
      `ExecStart={{ bin_dir }}/kube-scheduler \\`,
      '{% if verbose %}',
      '  --v={{ level | default("2") }} \\',
      '{% endif %}',
      `  --kubeconfig=${CONF}`,
    ),
    'an export that the command does not use': onNode('export PATH=/bin\nA=--v=2\n', `${START} $A $UNSET`),
    'an optional file that is absent': { [`host/etc/systemd/system/${NAME}`]: service('EnvironmentFile=-/a', START) },
    "another node's drop-in": {
      [`one/etc/systemd/system/${NAME}`]: service(START),
      [`two/etc/systemd/system/${NAME}`]: service('Restart=always'),
      [`two/etc/systemd/system/${NAME}.d/a.conf`]: service(START),
    },
    'the faults of another service': { ...unit(START), 'other.service': service('ExecStart=bin/other \\ ', '--a') },
  },
  invalid: {
    'a space after the backslash': {
      files: unit(`ExecStart=${PROGRAM} \\ `, '  --v=2 \\ ', `  --kubeconfig=${CONF}`),
      says: /a space follows.*does not get the lines below/,
      marks: '\\',
    },
    'a comment after the backslash': {
      files: unit(`ExecStart=${PROGRAM} \\ # why`, `  --kubeconfig=${CONF}`),
      says: /Remove all that follows/,
      marks: '\\ # why',
    },
    "a here-document's two backslashes": {
      files: unit(`ExecStart=${PROGRAM} \\\\`, `  --kubeconfig=${CONF}`),
      says: /Write one backslash/,
      marks: '\\\\',
    },
    'a blank line among the flags': {
      files: unit(`${START} \\`, '', '  --v=2'),
      severity: 'warning',
      says: /ignores these arguments/,
      marks: '--v=2',
    },
    'no backslash before the kubeconfig': {
      files: unit(`ExecStart=${PROGRAM} --v=2`, `  --kubeconfig=${CONF}`),
      says: /without a backslash.*exits for lack of a kubeconfig/,
      marks: `--kubeconfig=${CONF}`,
    },
    'a comment after a flag': { files: unit(`${START} # the usual one`), says: /line of its own/, marks: '#' },
    'a backslash on the last line': {
      files: unit(`${START} \\`, 'Restart=always'),
      says: /Remove that backslash/,
      marks: 'Restart=always',
    },
    'a second ExecStart': { files: withDropIn(service(START)), says: /refuses.*empty ExecStart=/, marks: 'ExecStart' },
    'an ExecStart in a drop-in without its unit': {
      files: { [`${NAME}.d/a.conf`]: service(START) },
      severity: 'warning',
      says: /assumes that kube-scheduler.service has an ExecStart/,
      marks: 'ExecStart',
    },
    'an ExecStart in a drop-in of another folder': {
      files: { [`units/${NAME}`]: service(START), [`overrides/${NAME}.d/a.conf`]: service(START) },
      severity: 'warning',
      says: /assumes that this drop-in is for units/,
      marks: 'ExecStart',
    },
    'a semicolon': { files: unit(`${START} ; /bin/true`), says: /lone ;/, marks: '/bin/true' },
    'a reset that comes last': {
      files: withDropIn(service('ExecStart=')),
      says: /no other follows/,
      marks: 'ExecStart',
    },
    'a oneshot service that restarts': {
      files: unit('Type=oneshot', 'Restart=always', START),
      says: /does not allow Restart=always/,
      marks: 'always',
    },
    'an ExecStart in another section': {
      files: { [NAME]: `[Unit]\n${START}\n` },
      says: /stands in \[Unit\].*no command/,
      marks: 'ExecStart',
    },
    'a drop-in without a section': {
      files: withDropIn(`ExecStart=\n${START} --v=4\n`),
      severity: 'warning',
      says: /before any section/,
      marks: 'ExecStart',
    },
    'a key in the wrong case': {
      files: unit(START.replace('Start', 'start')),
      says: /Write ExecStart/,
      marks: 'Execstart',
    },
    'a comment after a header': {
      files: { [NAME]: `[Service] # a\n${START}\n` },
      says: /header/,
      marks: '[Service] # a',
    },
    'a relative program': {
      files: unit(`ExecStart=bin/kube-scheduler --kubeconfig=${CONF}`),
      says: /absolute path/,
      marks: 'bin/kube-scheduler',
    },
    'a flaw in a drop-in': {
      files: withDropIn(service('ExecStartPre=./wait', 'Restart=always')),
      severity: 'warning',
      says: /ignores the rest of this drop-in/,
      marks: './wait',
    },
    'a variable in the program': {
      files: unit('Environment=BIN=/opt', `ExecStart=\${BIN}/kube-scheduler --kubeconfig=${CONF}`),
      says: /may not hold a variable/,
      marks: '${BIN}/kube-scheduler',
    },
    'a quote that stays open': { files: unit(`${START} "--v=2`), says: /not closed/, marks: '"--v=2' },
    'an unknown specifier': {
      files: unit(`${START} --log-flush-frequency=%z`),
      says: /Write %%/,
      marks: '--log-flush-frequency=%z',
    },
    'a relative working directory': { files: unit('WorkingDirectory=k8s', START), says: /refuses/, marks: 'k8s' },
    'a variable without braces in a flag': {
      files: unit('Environment=V=2', `${START} --v=$V`),
      says: /Write \$\{V\}/,
      marks: '--v=$V',
    },
    'a variable under the prefix :': {
      files: unit('Environment=A=--v=2', `${START.replace('=', '=:')} $A`),
      says: /turns variables off/,
      marks: '$A',
    },
    'a variable that was reset': {
      files: unit('Environment=D=/certs', 'Environment=', `${START} --cert-dir=\${D}`),
      severity: 'warning',
      says: /Nothing sets D/,
      marks: '--cert-dir=${D}',
    },
    'flags in Environment without quotes': {
      files: unit('Environment=A=--v=2 --profiling=false', `${START} $A`),
      severity: 'warning',
      says: /ends at its first space/,
      marks: '--profiling=false',
    },
    'export in an environment file': {
      files: onNode('export A=--v=2\n', `${START} $A`),
      severity: 'warning',
      says: /without export/,
      marks: 'export A',
    },
    'an environment file that is absent': {
      files: onNode(undefined, START),
      severity: 'warning',
      says: /does not start it/,
      marks: '/etc/default/%N',
    },
    'a relative environment file': {
      files: unit('EnvironmentFile=scheduler.env', START),
      severity: 'warning',
      says: /no plain absolute path/,
      marks: 'scheduler.env',
    },
  },
});

const sourceOf = (text, path = `/${NAME}`) => ({ name: path, path, origin: 'file', text });
function commandOf(files, environment = '') {
  const sources = Object.entries(files).map(([path, text]) => sourceOf(text, `/${path}`));
  const node = { read: () => ({ state: 'found', source: sourceOf(environment) }) };
  return unitsIn({ sources, node }).flatMap(({ command }) => command.slice(1).map(({ text }) => text));
}

test.each([
  ['$A', `A="a 'b c' d\\\\ e"`, ['a', 'b c', 'd e']],
  ['${A} x${A}', 'A=a b', ['a b', 'xa b']],
  ['$UNSET ${UNSET} $$A $${A}', 'A=a', ['', '$A', '${A}']],
  ['$B', 'B=file', ['file']],
  ['$B', '', ['unit']],
  ['$C', 'C=c', []],
  [`"a\\sb" 'c\\x41' \\; %N%% "d \\\n# e\n f"`, '', ['a b', 'cA', ';', 'kube-scheduler%', 'd   f']],
])('the words of %j, with the file %j', (words, file, expected) => {
  const lines = ['EnvironmentFile=/a', 'Environment=B=unit', 'UnsetEnvironment=C', `ExecStart=${PROGRAM} ${words}`];
  expect(commandOf(unit(...lines), file)).toEqual(expected);
});

test.each([
  [' A = b  \n;B=c\n#C=d\nE', { A: 'b' }],
  ['A=b \\\n c\r\nB=d # e', { A: 'b  c', B: 'd # e' }],
  [`A="b\n\\"c\\" \\d \\\ne"\nB='f\\\n'`, { A: 'b\n"c" \\d e', B: 'f\\\n' }],
  [`A="b" 'c'd"e"\nB=$A\\ `, { A: 'bcd"e"', B: '$A ' }],
])('the environment file %j', (text, expected) => {
  expect(Object.fromEntries(variablesInFile(sourceOf(text)).map(({ name, text }) => [name, text]))).toEqual(expected);
});

test('variables are put in only as far as a command line can hold them', () => {
  const words = commandOf(unit('EnvironmentFile=/a', `${START}${' $A'.repeat(50)}`), `A=${'a'.repeat(100_000)}`);
  expect([words[1].length, words.at(-1)]).toEqual([100_000, '$A']);
});

test('drop-ins apply by name, and the closer of two with one name hides the other', () => {
  const setting = (assignment) => service(`Environment=${assignment}`);
  const files = {
    [`usr/lib/systemd/system/${NAME}`]: service(`ExecStart=${PROGRAM} hidden`),
    [`run/systemd/system/${NAME}`]: service(`ExecStart=${PROGRAM} $A $B $C $D`),
    [`etc/systemd/system/${NAME}.d/10.conf`]: setting('A=early'),
    [`usr/lib/systemd/system/${NAME}.d/9.conf`]: setting('A=late'),
    [`usr/lib/systemd/system/${NAME}.d/10.conf`]: setting('B=hidden'),
    'etc/systemd/system/kube-.service.d/c.conf': setting('C=prefix'),
    'etc/systemd/system/service.d/d.conf': setting('D=all'),
  };
  expect(commandOf(files)).toEqual(['late', 'prefix', 'all']);
});

test('a flag from an environment file is reported there, and the secrets beside it are not shown', async () => {
  const report = await checkFiles(onNode('TOKEN=hunter2hunter2\nA="--v=2 \\\n  --port=0"\n', `${START} $A`));
  expect(report.findings).toMatchObject([{ rule: 'flag-invalid', file: 'host/etc/default/kube-scheduler', line: 3 }]);
  expect(formatReport(report, 'json')).not.toContain('hunter2');
});

test.each([
  ['an environment file that is not in the input', unit('EnvironmentFile=/etc/a', `${START} $A`), /\/etc\/a is not in/],
  ['a specifier of the machine', unit(`${START} --bind-address=%H`), /--bind-address/],
  ['a masked unit', { [NAME]: '', 'a.service': service(START) }, /masked/],
  [
    'a scheduler in a container',
    { ...unit('ExecStart=/bin/docker run a'), 'a.service': service(START) },
    /no ExecStart that/,
  ],
])('%s is listed as not checked', async (_, files, says) => {
  const report = await checkFiles(files);
  expect(summaryOf(report)).toEqual([]);
  expect(JSON.stringify(report.notChecked)).toMatch(says);
});

test('the refusal in the log is put down to the backslash', async () => {
  const log = 'Error: "kube-scheduler" does not take any arguments, got ["\\\\"]\n';
  const report = await explainText(log, unit(`ExecStart=${PROGRAM} \\ `, `--kubeconfig=${CONF}`));
  expect(summaryOf(report)).toEqual(['error launcher-setting']);
});

test.each([
  ['k3s', 'server', { 'host/etc/rancher/k3s/config.yaml': { 'kube-scheduler-arg': ['v=2'] } }],
  [
    'k0s',
    'controller',
    {
      'host/etc/k0s/k0s.yaml': {
        apiVersion: 'k0s.k0sproject.io/v1beta1',
        kind: 'ClusterConfig',
        spec: { scheduler: {} },
      },
    },
  ],
])('a unit of %s that systemd refuses is an error too', async (program, command, settings) => {
  const start = `ExecStart=/usr/local/bin/${program} ${command}\n`;
  const codesWith = async (dropIn) => {
    const path = `host/etc/systemd/system/${program}.service`;
    const files = { ...settings, [path]: `[Service]\n${start}`, [`${path}.d/a.conf`]: `[Service]\n${dropIn}` };
    return (await checkFiles(files)).findings.map(({ severity, code }) => `${severity} ${code}`);
  };
  expect([await codesWith(start), await codesWith(`ExecStart=\n${start}`)]).toEqual([['error second-command'], []]);
});
