import { z } from "zod";
import { revokeBearer } from "../../access/bearers.ts";
import { defineOperation } from "../operation.ts";
import { endsAccess, rowId } from "./shapes.ts";

export const tokensRevoke = defineOperation({
  id: "tokens.revoke",
  title: "Revoke a token",
  description: "Stops a token from working, from its next request.",
  needs: "govern",
  hints: endsAccess,
  input: z.strictObject({ tokenId: rowId }),
  output: z.object({ name: z.string() }),
  handler: ({ tokenId }, { services, caller }) => revokeBearer(services, caller, "tokens", tokenId),
});
