/** How far a kube-scheduler has come, by its own log. */
export class Progress {
  /** Makes the scheduler log when its caches are filled, and who holds its lease. */
  static readonly FLAG = '--vmodule=server=3,leaderelection=4';

  /** Its informers have listed everything. */
  synced = false;
  election: 'open' | 'leader' | 'standby' = 'open';

  read(line: string): void {
    if (line.includes('"Handlers synced"')) this.synced = true;
    if (/successfully acquired lease/i.test(line)) this.election = 'leader';
    if (/is held by.* has not yet expired/i.test(line) && this.election === 'open') this.election = 'standby';
  }
}
