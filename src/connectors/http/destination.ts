import type { Destination, Outcome } from "../contract/destination.ts";
import { isFault, misconfigured, ProviderError } from "../contract/provider-error.ts";
import { type Api, isWebPage, WEB_PAGE } from "./api.ts";
import type { WriteConfig } from "./config.ts";
import { fillPath, fitsPath } from "./paths.ts";

const BATCH_BYTES = 4 * 1024 * 1024;
/** These say that the endpoint is wrong, whichever records are sent. */
const WRONG_ENDPOINT = [404, 406, 410, 415];
const OK: Outcome = { status: "ok" };

export function httpDestination(api: Api, name: string, write: WriteConfig, deletePath?: string): Destination {
  const [open, close] = write.wrap === undefined ? ["[", "]"] : [`{${JSON.stringify(write.wrap)}:[`, "]}"];
  return {
    batch: { records: write.batchSize, bytes: BATCH_BYTES },
    jsonOnly: true,
    fields: async () => null,
    async write(_, records) {
      const body = open + records.map((record) => record.json).join(",") + close;
      const reply = await api.send({ method: write.method, path: write.path, body, accept: WRONG_ENDPOINT });
      if (WRONG_ENDPOINT.includes(reply.status)) {
        const summary = `the write path of "${name}" does not exist or takes no JSON (HTTP ${reply.status}).`;
        throw api.host.error(misconfigured("wrong_path", summary, `Correct streams.${name}.write.path.`));
      }
      if (isWebPage(reply)) throw api.host.error(WEB_PAGE);
      // Multi-Status has no standard JSON form, so the engine finds the records at fault by splitting the batch.
      if (reply.status === 207) {
        throw api.host.error({ kind: "refused", reason: "refused", summary: "it took only some records (HTTP 207)." });
      }
      return new Array<Outcome>(records.length).fill(OK);
    },
    ...(deletePath !== undefined && { remove: (_, matches) => removeAll(api, deletePath, matches) }),
  };
}

/**
 * After some deletes have succeeded, an error fails only the remaining ones. Otherwise a rate limit would discard the
 * progress each time.
 */
async function removeAll(api: Api, path: string, matches: string[]): Promise<Outcome[]> {
  const outcomes: Outcome[] = [];
  try {
    for (const match of matches) outcomes.push(await removeOne(api, path, match));
    return outcomes;
  } catch (error) {
    if (outcomes.length === 0 || !(error instanceof ProviderError)) throw error;
    return matches.map((_, index) => outcomes[index] ?? { status: "failed", reason: error.fault.reason });
  }
}

async function removeOne(api: Api, path: string, match: string): Promise<Outcome> {
  if (!fitsPath(match)) return { status: "rejected", reason: "invalid_match" };
  try {
    const reply = await api.send({ method: "DELETE", path: fillPath(path, { match }), accept: [404, 410] });
    if (reply.status < 300 && isWebPage(reply)) throw api.host.error(WEB_PAGE);
    return OK;
  } catch (error) {
    if (isFault(error, "refused")) return { status: "rejected", reason: "refused" };
    throw error;
  }
}
