// Brevo's background processes. Imports that run together get stuck (help article 32331116133522), so one starts only
// after the account's newest has ended, whoever started that.
import type { Brevo } from "@getbrevo/brevo";
import { z } from "zod";
import { HOUR_MS } from "../../../time.ts";
import { isFault } from "../../contract/provider-error.ts";
import { parseReply } from "../../shared/reply.ts";
import type { Api } from "../api.ts";

/** After this long an import is taken to be stuck, and nothing waits for it any more. */
export const OVERDUE_MS = 6 * HOUR_MS;
/** How long a listing may decide that an import can start. */
const FRESH_MS = 20_000;
/** A turn outlasts a fresh listing and the request that starts the import. */
const TURN_MS = 60_000;
/** Turns are named after process ids. They wrap around, so that the rate limiter stores only this many. */
const TURNS = 128;
const ENDED = ["completed", "failed", "cancelled"];
const BUSY = "import_running";

const process = z.object({
  id: z.number(),
  name: z.string().optional(),
  status: z.string(),
  created_at: z.string().nullish(),
  info: z.object({ import: z.record(z.string(), z.unknown()).nullish() }).nullish(),
});
export type Process = z.infer<typeof process>;
const processPage = z.object({ processes: z.array(process).optional() });
const accepted = z.object({ processId: z.number() });

export const hasEnded = ({ status }: Process) => ENDED.includes(status);

export function processesOf(api: Api): Promise<Processes> {
  return api.once("processes", async () => new Processes(api));
}

class Processes {
  readonly #api: Api;
  #listing: { at: number; processes: Promise<Process[]> } | undefined;
  /** The turn that this client took last. It may use it again if Brevo refused its import. */
  #turn: { after: number; at: number } | undefined;
  /** One of this client's writes is about to start an import. */
  #reserved = false;

  constructor(api: Api) {
    this.#api = api;
  }

  /** The processes with these ids. It asks Brevo once, and once more for each that the listing does not settle. */
  async find(ids: number[], listing: "new" | "cached" = "new"): Promise<Process[]> {
    const listed = await this.#list(listing === "new" ? 0 : FRESH_MS).catch((error) => this.#endedBefore(ids, error));
    const found: Process[] = [];
    for (const id of ids) {
      // A completed import that is listed without its `info` would look as if it had lost no row.
      const known = listed.find((each) => each.id === id && (each.status !== "completed" || each.info));
      const asked = known ?? (await this.#api.checks.get(process, `/processes/${id}`).catch(ifNotFound));
      found.push(asked ?? { id, status: "failed" });
    }
    return found;
  }

  /** Keeps this client's other writes from importing until `release`. Throws `throttled` if an import is under way. */
  async reserve(): Promise<void> {
    await this.#lastImport();
    if (this.#reserved) throw this.#busy();
    this.#reserved = true;
  }

  release(): void {
    this.#reserved = false;
  }

  /** Gives the import's process id. Throws `throttled` if it is not this client's turn. */
  async startImport(json: Brevo.ImportContactsRequest): Promise<number> {
    const api = this.#api;
    const after = await this.#lastImport();
    const request = { method: "POST", path: "/contacts/import", json } as const;
    const holdsTurn = this.#turn?.after === after && api.host.now() - this.#turn.at < FRESH_MS;
    const turn = holdsTurn ? this.#turn : { after, at: api.host.now() };
    try {
      // Several syncs can see the same import end. The connection's rate limiter lets one of them follow it.
      const first = holdsTurn
        ? undefined
        : await api
            .oncePer(`import after ${after % TURNS}`, TURN_MS)
            .send({ ...request, accept: [429] })
            .catch((error) => Promise.reject(isFault(error, "throttled") ? this.#busy() : error));
      const reply = first && first.status !== 429 ? first : await api.send(request);
      const { processId } = parseReply(api.host, accepted, reply.json);
      this.#listing = { at: api.host.now(), processes: Promise.resolve([{ id: processId, status: "queued" }]) };
      return processId;
    } catch (error) {
      if (isFault(error, "refused", "not_found")) this.#turn = turn;
      else [this.#turn, this.#listing] = [undefined, undefined];
      throw error;
    }
  }

  /** The id of the account's newest import, or 0. Throws if that is still running. */
  async #lastImport(): Promise<number> {
    const newest = (await this.#list(FRESH_MS)).find(({ name = "IMPORTUSER" }) => name === "IMPORTUSER");
    if (newest && !hasEnded(newest) && this.#api.host.now() - (await this.#startOf(newest)) < OVERDUE_MS)
      throw this.#busy();
    return newest?.id ?? 0;
  }

  /** Brevo does not always say when a process began. The time at which it was first seen then stands in. */
  async #startOf({ id, created_at }: Process): Promise<number> {
    const { host } = this.#api;
    const load = async () => ({ value: { id, at: host.now() }, ttlMs: 4 * OVERDUE_MS });
    const seen = await host.remember("running import", load);
    const { at } = seen.id === id ? seen : await host.remember("running import", load, true);
    return Date.parse(created_at ?? "") || at;
  }

  #list(maxAgeMs: number): Promise<Process[]> {
    const { host, polls } = this.#api;
    if (this.#listing && host.now() - this.#listing.at < maxAgeMs) return this.#listing.processes;
    const load = async () => {
      const page = await polls.get(processPage, "/processes", { limit: 50, sort: "desc" }).catch(ifNotFound);
      return { value: page?.processes ?? [], ttlMs: HOUR_MS };
    };
    const processes = host.remember("processes", load, true).catch((error) => {
      this.#listing = undefined;
      throw error;
    });
    this.#listing = { at: host.now(), processes };
    return processes;
  }

  /** While polls must wait, the listing that another sync got may already show that these processes have ended. */
  async #endedBefore(ids: number[], error: unknown): Promise<Process[]> {
    if (!isFault(error, "throttled")) throw error;
    const listed = await this.#api.host.remember<Process[]>("processes", () => Promise.reject(error));
    if (ids.every((id) => listed.some((each) => each.id === id && hasEnded(each)))) return listed;
    throw error;
  }

  #busy() {
    return this.#api.host.error({
      kind: "throttled",
      reason: BUSY,
      summary: "an import is running in the Brevo account, and the next must wait for it.",
      next: "Look at the account's imports in Brevo, then run the sync again.",
      waitingFor: "the provider to finish an import that started earlier",
    });
  }
}

export const isBusy = (error: unknown) => isFault(error, "throttled") && error.fault.reason === BUSY;

function ifNotFound(error: unknown): undefined {
  if (!isFault(error, "not_found")) throw error;
}
