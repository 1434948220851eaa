import type { Field } from '../../documents/field.js';
import { describeObject } from '../../documents/objects.js';
import { isGap, type Gap } from '../../statement.js';
import { podMetadataOf, type Neighbourhood } from '../network/services.js';
import { chartScrapes } from './chart-values.js';
import { jobScrapes } from './jobs.js';
import { isMonitored, podMonitorScrapes, serviceMonitorScrapes } from './monitors.js';
import {
  byScrapeLog,
  INSECURE_PORT,
  isLost,
  METRICS_PATH,
  statedText,
  type LostScrape,
  type Scrape,
  type Stated,
} from './scrape.js';
import { frontsOf, isAnotherProgram, type Front, type ScrapeTarget } from './target.js';

/** The annotations are a convention, which only a job gives a meaning. */
function annotated(metadata: Field, name: string, fallback?: Stated<number>): Scrape[] {
  const annotation = (key: string) => metadata.get('annotations', `prometheus.io/${key}`);
  if (annotation('scrape').scalar !== 'true') return [];
  const port = annotation('port');
  return [
    {
      name: `the scrape that ${name} asks for`,
      at: annotation('scrape'),
      port: /^\d+$/.test(port.scalar ?? '') ? { value: Number(port.scalar), at: port } : fallback,
      scheme: statedText(annotation('scheme'), 'http'),
      path: statedText(annotation('path'), METRICS_PATH),
      assumes: [byScrapeLog('a job reads the prometheus.io annotations in the usual way')],
    },
  ];
}

const bestPort = ({ ports }: Front, target: ScrapeTarget) =>
  (ports.find(({ leadsTo }) => leadsTo?.value === target.port) ?? ports[0])?.leadsTo;

function annotationScrapes(fronts: readonly Front[], target: ScrapeTarget): Scrape[] {
  const { workload } = target;
  return [
    ...(workload ? annotated(podMetadataOf(workload), describeObject(workload.object)) : []),
    ...fronts.flatMap((front) =>
      annotated(front.service.field.get('metadata'), describeObject(front.service), bestPort(front, target)),
    ),
  ];
}

/** A scheduler serves nothing else that a Service could be for, but its labels may be those of other programs too. */
function serviceAlone(front: Front, target: ScrapeTarget, around: Neighbourhood): Scrape[] {
  const { service, ports } = front;
  const port = bestPort(front, target);
  const isForOther =
    target.launch?.build === 'unknown' || ports.some(({ leadsTo }) => isAnotherProgram(leadsTo?.value, target, around));
  if (!port || isMonitored(front, around) || (isForOther && port.value !== target.port && port.value !== INSECURE_PORT))
    return [];
  const assumes = [byScrapeLog('something scrapes that Service')];
  return [{ name: describeObject(service), at: service.field.get('metadata', 'name'), port, assumes }];
}

export interface Scraping {
  readonly scrapes: readonly Scrape[];
  readonly lost: readonly LostScrape[];
  readonly gaps: readonly Gap[];
}

/** All that the input has which asks a scheduler for its metrics, or is meant to. */
export function scrapingOf(target: ScrapeTarget, around: Neighbourhood): Scraping {
  const fronts = frontsOf(target, around);
  const ofJobs = jobScrapes(fronts, target, around);
  const stated = [
    ...serviceMonitorScrapes(fronts, target, around),
    ...podMonitorScrapes(target, around),
    ...chartScrapes(target, around),
    ...ofJobs,
    ...(ofJobs.every(isGap) ? annotationScrapes(fronts, target) : []),
  ];
  const all = stated.length ? stated : fronts.flatMap((front) => serviceAlone(front, target, around));
  const read = all.filter((each): each is Scrape | LostScrape => !isGap(each));
  return {
    scrapes: read.flatMap((each) => (isLost(each) || isAnotherProgram(each.port?.value, target, around) ? [] : each)),
    lost: [...fronts.flatMap(({ lost }) => lost ?? []), ...read.filter(isLost)],
    gaps: all.filter(isGap),
  };
}
