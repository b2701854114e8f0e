import type { Selection } from "../../connectors/contract/source.ts";
import { digestOf } from "../../records/digest.ts";
import { HashSet, hashOf } from "../ledger/hash-set.ts";
import { unkeyedId } from "../ledger/row.ts";
import type { Seen } from "../ledger/seen.ts";
import { lookUp } from "../source/reader.ts";
import { type Candidate, candidatesOf, formerMatches } from "./candidates.ts";
import type { DiffContext } from "./context.ts";
import { type MappedRecord, mapRecords, NO_VALUES } from "./record.ts";

/** The rows that have kept their key in the scopes that were read so far. */
export class Winners {
  readonly #keys = new HashSet();
  readonly #rows = new HashSet();

  add({ key, keyHash, digest }: MappedRecord): void {
    this.#keys.add(keyHash);
    this.#rows.add(hashOf(`${key}\0${digest}`));
  }

  beat({ key, keyHash, digest }: MappedRecord): boolean {
    return this.#keys.has(keyHash) && !this.#rows.has(hashOf(`${key}\0${digest}`));
  }
}

/** `beaten`: another row keeps the key. `disputed`: no row is delivered under the key, and this one is listed under it. */
type Loss = "beaten" | "disputed";

/**
 * Makes candidates of the pages of one scope, and finds the rows that have no key of their own. A key can also come
 * twice because one record was read twice, so a source that has a lookup is asked how many rows have that key.
 */
export class KeyCheck {
  readonly #context: DiffContext;
  readonly #selection: Selection;
  readonly #seen: Seen | undefined;
  readonly #winners: Winners | undefined;
  /** The source is a plain list, such as a file, so a key that comes twice is in it twice. */
  readonly #readsOnce: boolean;
  /** The keys whose own row has been read. */
  readonly #taken = new HashSet();
  readonly #occurrences = new Map<number, number>();
  #unique: Promise<boolean> | undefined;

  /** `seen` holds the rows that earlier parts of the same read have met, and `winners` those of the other scopes. */
  constructor(context: DiffContext, selection: Selection, seen?: Seen, winners?: Winners) {
    this.#context = context;
    this.#selection = selection;
    this.#seen = context.pipeline.selections.size === 1 ? seen : undefined;
    this.#winners = context.pipeline.selections.size === 1 ? undefined : winners;
    const { source } = context.pipeline;
    this.#readsOnce = !source.lookup && !source.incremental(selection);
  }

  /** Whether a record is known to have another row's key, before the ledger is asked. */
  isDuplicate({ keyHash }: MappedRecord): boolean {
    return this.#readsOnce && this.#taken.has(keyHash);
  }

  /** One candidate for each row, in order. Of a record that was read twice, only the later reading is given. */
  async candidatesOf(records: MappedRecord[]): Promise<Candidate[]> {
    this.#unique ??= this.#context.pipeline.source.uniqueKeys?.(this.#selection);
    const unique = await this.#unique;
    let candidates = candidatesOf(this.#context, records);
    const repeated = repeatedKeys(records);
    const losers = unique ? new Map<Candidate, Loss>() : await this.#duplicates(candidates, repeated);
    if (losers.size > 0 || records.some(({ key }) => key === "")) candidates = this.#withLosers(candidates, losers);
    return repeated.size > 0 ? lastOfEachKey(candidates) : candidates;
  }

  /**
   * Of the rows that share a key, the one that the ledger knows keeps it, and under a new key the first. If they name
   * several people and the ledger's is not among them, none does: any of them could inherit that person's record.
   */
  async #duplicates(candidates: Candidate[], repeated: Set<string>): Promise<Map<Candidate, Loss>> {
    const readsOnce = this.#readsOnce;
    const wasRead = (candidate: Candidate) =>
      this.#taken.has(candidate.record.keyHash) ||
      (!candidate.unchanged && this.#winners?.beat(candidate.record)) ||
      (readsOnce && this.#metUnderAnotherMatch(candidate));
    const contested = candidates.filter(
      (each) =>
        each.record.key !== "" && (repeated.has(each.record.key) || wasRead(each) || this.#mayBeAnotherRow(each)),
    );
    const rows = readsOnce ? contested.map(({ record }) => record) : await this.#lookUp(contested);
    const groups = Map.groupBy(rows, ({ key }) => key);
    const known = this.#context.ledger?.find([...groups.keys()]);

    const losers = new Map<Candidate, Loss>();
    for (const candidate of contested) {
      const { record } = candidate;
      const group = groups.get(record.key) ?? [];
      if (group.length < 2 && !readsOnce) continue;
      const row = known?.get(record.key);
      const likeness = ({ digest, match }: MappedRecord) =>
        digest === row?.digest ? 2 : row?.destinationKeys.includes(match) ? 1 : 0;
      if (wasRead(candidate) || group.some((other) => likeness(other) > likeness(record))) {
        losers.set(candidate, "beaten");
        continue;
      }
      this.#taken.add(record.keyHash);
      const isAnothers = Boolean(row?.destinationKeys.length) && likeness(record) === 0;
      if (isAnothers && group.some(({ address }) => address !== record.address)) losers.set(candidate, "disputed");
    }
    for (const each of candidates) {
      if (losers.get(each) === "beaten") continue;
      this.#taken.add(each.record.keyHash);
      this.#winners?.add(each.record);
    }
    return losers;
  }

  /** A source that has no lookup is read whole for the question, so it is asked only about a row that has lost before. */
  #mayBeAnotherRow(candidate: Candidate): boolean {
    const { pipeline, ledger } = this.#context;
    if (this.#readsOnce || formerMatches(candidate).length === 0) return false;
    return (
      pipeline.source.lookup !== undefined || ledger?.find([unkeyedId(this.#hashOf(candidate.record), 1)]).size === 1
    );
  }

  #hashOf({ key, address, digest }: MappedRecord): number {
    return digestOf(`${key}\0${address || digest}`, this.#context.state.seed);
  }

  #metUnderAnotherMatch(candidate: Candidate): boolean {
    const { row } = candidate;
    return row?.state === "delivered" && formerMatches(candidate).length > 0 && this.#seen?.has(row.ordinal) === true;
  }

  async #lookUp(contested: Candidate[]): Promise<MappedRecord[]> {
    const { pipeline } = this.#context;
    const keys = contested.map(({ record }) => record.key);
    // The other row can be in another scope. A row that several scopes select counts once.
    const rows: MappedRecord[] = [];
    for (const selection of pipeline.selections.values()) {
      const found = await Array.fromAsync(lookUp(pipeline, keys, [selection]));
      const earlier = new Set(rows.map(({ key, digest }) => `${key}\0${digest}`));
      const mapped = mapRecords(this.#context, found.flat(), true);
      rows.push(...mapped.filter(({ key, digest }) => !earlier.has(`${key}\0${digest}`)));
    }
    return rows;
  }

  #withLosers(candidates: Candidate[], losers: Map<Candidate, Loss>): Candidate[] {
    const rejected = candidates.filter((each) => each.record.key === "" || losers.has(each));
    const isDisputed = (each: Candidate) => losers.get(each) === "disputed";
    const records = rejected.map((each) => (isDisputed(each) ? this.#asDisputed(each) : this.#asUnkeyed(each)));
    const replacements = new Map(
      candidatesOf(this.#context, records).map((candidate, index): [Candidate, Candidate] => {
        const original = rejected[index] as Candidate;
        const erased = candidate.erased || original.erased;
        const unkeyed = isDisputed(original) ? undefined : { sharedKey: original.record.key || null };
        return [original, { ...candidate, erased, unkeyed }];
      }),
    );
    return candidates.map((each) => replacements.get(each) ?? each);
  }

  /** Its id stays the same from read to read, so that the ledger lists it once. */
  #asUnkeyed({ record }: Candidate): MappedRecord {
    const hash = this.#hashOf(record);
    const occurrence = (this.#occurrences.get(hash) ?? 0) + 1;
    this.#occurrences.set(hash, occurrence);
    const key = unkeyedId(hash, occurrence);
    return { ...this.#asRejected(record), key, keyHash: hashOf(key) };
  }

  /** Its digest is not that of its values, so it is delivered once it has the key to itself. */
  #asDisputed({ record }: Candidate): MappedRecord {
    return { ...this.#asRejected(record), digest: this.#hashOf(record) };
  }

  #asRejected(record: MappedRecord): MappedRecord {
    const reason = `${record.key === "" ? "missing_key" : "duplicate_key"}:${this.#context.pipeline.revision.key}`;
    return { ...record, values: NO_VALUES, json: "", reason, optsOut: false };
  }
}

function repeatedKeys(records: MappedRecord[]): Set<string> {
  const hashes = new HashSet(records.length);
  return new Set(records.filter(({ keyHash }) => hashes.has(keyHash) || hashes.add(keyHash)).map(({ key }) => key));
}

export function lastOfEachKey(candidates: Candidate[]): Candidate[] {
  const last = new Map(candidates.map((each) => [each.record.key, each]));
  return last.size === candidates.length ? candidates : candidates.filter((each) => last.get(each.record.key) === each);
}
