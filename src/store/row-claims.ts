import { isAlive, stampOf } from '../system/processes/process-identity.js';

export interface Claimed {
  readonly holder: string | null;
  readonly claimedAt: number | null;
}

const CLAIM_LIFETIME = 30_000;

export function holderStamp(): string {
  return stampOf(process.pid, '');
}

/** A claim lapses with its holder, and after 30 s at the latest, whichever way the clock has moved. */
export function isClaimable({ holder, claimedAt }: Claimed): boolean {
  return !holder || Math.abs(Date.now() - (claimedAt ?? 0)) >= CLAIM_LIFETIME || isAlive(holder) === false;
}
