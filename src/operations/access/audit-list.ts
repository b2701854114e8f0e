import { desc } from "drizzle-orm";
import { z } from "zod";
import { actorView } from "../../security/caller.ts";
import { audit } from "../../state/schema/audit.ts";
import { iso } from "../../time.ts";
import { defineOperation, readsState } from "../operation.ts";

const PAGE_SIZE = 50;

const entry = z.object({
  at: z.string(),
  actor: actorView.extend({ id: z.string() }),
  action: z.string(),
  subject: z.string(),
  detail: z.string().optional(),
});

export const auditList = defineOperation({
  id: "audit.list",
  title: "Read the audit trail",
  description: "Who changed access, connections and policy, newest first.",
  needs: "govern",
  hints: readsState,
  input: z.strictObject({ page: z.coerce.number().int().min(1).max(1_000_000).default(1) }),
  output: z.object({ entries: z.array(entry), nextPage: z.number().optional() }),
  async handler({ page }, { services }) {
    const rows = await services.db
      .select()
      .from(audit)
      .orderBy(desc(audit.position))
      .limit(PAGE_SIZE + 1)
      .offset((page - 1) * PAGE_SIZE);
    const entries = rows.slice(0, PAGE_SIZE).map(({ at, actor, action, subject, detail }) => ({
      at: iso(at),
      actor,
      action,
      subject,
      detail: detail ?? undefined,
    }));
    return { entries, nextPage: rows.length > PAGE_SIZE ? page + 1 : undefined };
  },
});
