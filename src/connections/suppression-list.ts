import type { OptOuts } from "../connectors/contract/connector.ts";
import { digestOf } from "../records/digest.ts";

const SEED = "opt-out seed";

type Store = Pick<SyncKvStorage, "get" | "put" | "delete">;

/** Addresses are kept only as seeded hashes. There is no seed until someone has opted out. */
const keyOf = (address: string, seed: number) => `opt-out:${digestOf(address, seed)}`;

export function recallOptOuts(store: Store, addresses: string[]): OptOuts {
  const seed = store.get<number>(SEED);
  const found: OptOuts = new Map();
  if (seed === undefined) return found;
  for (const address of addresses) {
    const channels = store.get<string[]>(keyOf(address, seed));
    if (channels) found.set(address, channels);
  }
  return found;
}

/** Writes only what differs, since every page of contacts that is read passes through here. */
export function noteOptOuts(store: Store, optOuts: OptOuts, how: "add" | "replace"): void {
  let seed = store.get<number>(SEED);
  for (const [address, given] of optOuts) {
    if (seed === undefined) {
      if (given.length === 0) continue;
      seed = crypto.getRandomValues(new Int32Array(1))[0] as number;
      store.put(SEED, seed);
    }
    const key = keyOf(address, seed);
    const stored = store.get<string[]>(key) ?? [];
    const channels = [...new Set(how === "add" ? [...stored, ...given] : given)].sort();
    if (channels.join() === stored.join()) continue;
    if (channels.length > 0) store.put(key, channels);
    else store.delete(key);
  }
}
