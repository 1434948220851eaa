// The fields of a pod that people edit by hand, and that no API server and no release of a tool changes by itself.
import { pickBy } from 'es-toolkit/object';
import { isEqual } from 'es-toolkit/predicate';
import { formatPath, type Field } from '../documents/field.js';
import { amountsIn } from '../placement/amounts.js';

const CONTAINER_FIELDS = [['resources', 'limits'], ['resources', 'requests'], ['securityContext'], ['envFrom']];
const POD_FIELDS = ['dnsConfig', 'dnsPolicy', 'hostAliases', 'initContainers'];
const PROBES = ['startupProbe', 'livenessProbe', 'readinessProbe'];

const nameOf = (item: Field) => item.get('name').text ?? '';

/** A quantity is written out in its canonical form, so that 0.5 becomes 500m, and null becomes 0. */
const meaningOf = (at: Field) => (at.parent?.key === 'resources' ? pickBy(amountsIn(at), Boolean) : at.value);

const isChanged = (own: Field, written: Field) =>
  own.leaves.length > 0 && own.value !== 'ClusterFirst' && !isEqual(meaningOf(own), meaningOf(written));

/** Where a probe asks. Some releases name its port, and others give the number. */
function addressOf(container: Field, probe: string): unknown[] {
  const action = container.get(probe, 'httpGet');
  const port = action.get('port');
  const named = port.text === undefined ? undefined : container.get('ports').named(port.text);
  return [action.get('host').value, (named?.get('containerPort') ?? port).value];
}

/** What a container and its pod have beyond the spec that a tool writes, each with its name. */
export function podChanges(container: Field, writtenSpec: Field): [string, Field][] {
  const spec = container.parent?.parent ?? container;
  const written = writtenSpec.get('containers').named(nameOf(container)) ?? writtenSpec.get('containers', 0);
  const probes = PROBES.filter(
    (probe) =>
      [container, written].every((each) => each.get(probe, 'httpGet').exists) &&
      !isEqual(addressOf(container, probe), addressOf(written, probe)),
  );
  const paths = CONTAINER_FIELDS.filter((path) => isChanged(container.get(...path), written.get(...path)));
  // A tool passes on the proxy settings of its own environment.
  const variables = container
    .get('env')
    .items.filter((item) => !/_proxy$/i.test(nameOf(item)) && !written.get('env').named(nameOf(item)));
  const sidecars = spec
    .get('containers')
    .items.filter((item) => item.key !== container.key && !writtenSpec.get('containers').named(nameOf(item)));
  return [
    ...[...paths, ...probes.map((probe) => [probe])].map((path): [string, Field] => [
      formatPath(path),
      container.get(...path),
    ]),
    ...variables.map((item): [string, Field] => [`the variable ${nameOf(item)}`, item]),
    ...sidecars.map((item): [string, Field] => [`the container ${nameOf(item)}`, item]),
    ...POD_FIELDS.filter((key) => isChanged(spec.get(key), writtenSpec.get(key))).map((key): [string, Field] => [
      key,
      spec.get(key),
    ]),
  ];
}
