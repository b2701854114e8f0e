import { Hono } from "hono";

const SIGN_IN_PAGE = "<!DOCTYPE html>\n<html><body>\n<form>Sign in, please</form>\n</body></html>\n";

/** A host of one file, `/customers.csv`, which it sends in pieces as the reader asks for them. */
export function createCsvSimulator({ apiKey = "csv-simulator-key" } = {}) {
  const state = {
    apiKey,
    file: "" as string | Uint8Array,
    chunkBytes: 16_384,
    /** Ends the body after this many bytes: with an error, or as if that were all. */
    cut: undefined as { after: number; how: "error" | "quietly" } | undefined,
    statesLength: true,
    /** Answers 200 with a sign-in page, as a spreadsheet does that is no longer published. */
    signedOut: false,
    downloads: 0,
    /** Downloads that were neither read to their end nor cancelled. */
    open: 0,
    bytesSent: 0,
    fetch: async (request: Request): Promise<Response> => app.fetch(request),
  };
  const app = new Hono();

  app.get("/customers.csv", (c) => {
    if (state.signedOut) return c.html(SIGN_IN_PAGE);
    const key = c.req.query("token") ?? c.req.header("authorization")?.replace("Bearer ", "");
    if (key !== state.apiKey) return c.text(`The key ${key} is not valid`, 401);
    const bytes = typeof state.file === "string" ? new TextEncoder().encode(state.file) : state.file;
    const { cut } = state;
    const end = Math.min(cut?.after ?? bytes.length, bytes.length);
    let sent = 0;
    state.downloads++;
    state.open++;
    const body = new ReadableStream<Uint8Array>({
      pull(controller) {
        if (sent < end) {
          const chunk = bytes.slice(sent, Math.min(sent + state.chunkBytes, end));
          sent += chunk.length;
          state.bytesSent += chunk.length;
          return controller.enqueue(chunk);
        }
        state.open--;
        if (cut?.how === "error") controller.error(new Error("Connection reset"));
        else controller.close();
      },
      cancel: () => void state.open--,
    });
    const length: Record<string, string> = state.statesLength ? { "content-length": String(bytes.length) } : {};
    return new Response(body, { headers: { "content-type": "text/csv", ...length } });
  });

  return state;
}
