import { z } from "zod";
import { revokeBearer } from "../../access/bearers.ts";
import { defineOperation } from "../operation.ts";
import { endsAccess, rowId } from "./shapes.ts";

export const clientsRevoke = defineOperation({
  id: "clients.revoke",
  title: "Disconnect an app",
  description: "Ends an app's grant, with its access and refresh tokens, from its next request.",
  needs: "govern",
  hints: endsAccess,
  input: z.strictObject({ clientId: rowId }),
  output: z.object({ name: z.string() }),
  handler: ({ clientId }, { services, caller }) => revokeBearer(services, caller, "clients", clientId),
});
