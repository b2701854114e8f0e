import { withPipeline } from "../../engine/definition/pipeline.ts";
import { preview, previewView } from "../../engine/definition/preview.ts";
import { checkTimezone } from "../../engine/definition/schedule.ts";
import { withReservation } from "../../memory/reservation.ts";
import { requireConnection } from "../../state/connections.ts";
import { connectionsOf, definition } from "../../state/definition.ts";
import { defineOperation, readsProvider } from "../operation.ts";
import { shortened } from "./bounded.ts";

const RECORD_CHARACTERS = 4000;

export const syncsPreview = defineOperation({
  id: "syncs.preview",
  title: "Preview a definition",
  description: "Maps the first three records that a definition selects, whatever its startFrom. Stores nothing.",
  needs: "read",
  // Agents get a sample with the plan.
  mcp: false,
  hints: readsProvider,
  input: definition,
  output: previewView,
  async handler(given, { services, caller }) {
    checkTimezone(given);
    const names = [...new Set(connectionsOf(given))];
    const connections = await Promise.all(names.map((name) => requireConnection(services, caller, name)));
    const { records, ...rest } = await withReservation(services, "call", (charged) =>
      withPipeline(charged, connections, { definition: given }, services.now(), (pipeline) =>
        preview(pipeline, services.now),
      ),
    );
    return {
      ...rest,
      records: records.map((each) => ({ ...each, values: shortened(each.values, RECORD_CHARACTERS) })),
    };
  },
});
