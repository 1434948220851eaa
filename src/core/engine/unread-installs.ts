// An object that the input lacks is no fault if the input installs, from elsewhere, the software that it is named for.
import { omissionsOf } from '../diagnosis/omissions.js';
import type { RaisedFault } from '../diagnosis/rule.js';
import { describePlace } from '../documents/locate.js';
import { describeObject } from '../documents/objects.js';
import { isInstaller, keyOfInstaller, namesInstalledBy } from '../gitops/installers.js';
import type { Gap } from '../statement.js';
import { partsOf } from './parts.js';
import type { Input } from './session.js';
import { wordsOfName } from './variants.js';

/** These stand in the names of any software. */
const COMMON_WORD =
  /^(system|cluster|kube|kubernetes|k8s|app|apps|base|overlays?|default|config|charts?|helm|prod|dev)$/;

const firstWordOf = (name: string) => wordsOfName(name).find((word) => !COMMON_WORD.test(word));

/** What was not read in full, by the first word of each of its names. */
function unreadByWord(input: Input): Map<string | undefined, string> {
  const installers = partsOf(input)
    .parts.flatMap(({ objects }) => objects.filter(isInstaller))
    .filter((object) => input.unfollowed?.get(keyOfInstaller(object))?.length !== 0)
    .flatMap((object) => namesInstalledBy(object).map((name) => [name, describeObject(object)] as const));
  const folders = [
    ...input.failedRenders.flatMap(({ name, code }) =>
      code === 'remote' || code === 'missing-dependency' ? name : [],
    ),
    ...input.sources.flatMap((source) => (omissionsOf(source) ? source.name.replace(/ \(.*/, '') : [])),
  ];
  const ofFolders = folders.flatMap((folder) =>
    folder
      .split(/[\\/]/)
      .slice(-3)
      .map((name) => [name, folder] as const),
  );
  return new Map([...ofFolders, ...installers].map(([name, what]) => [firstWordOf(name), what]));
}

export function againstUnreadInstalls(input: Input): (fault: RaisedFault) => RaisedFault | Gap {
  let unread: Map<string | undefined, string> | undefined;
  return (fault) => {
    const { absent = '', at, rule } = fault;
    const word = firstWordOf(absent);
    const supplier = word && (unread ??= unreadByWord(input)).get(word);
    if (!supplier || !at) return fault;
    const why = `${absent} may come from ${supplier}, which could not be read in full`;
    return { code: 'left-out', what: `${rule.name} at ${describePlace(at)}`, why };
  };
}
