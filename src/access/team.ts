import { eq } from "drizzle-orm";
import { OperationError } from "../errors.ts";
import type { Services } from "../services.ts";
import { people } from "../state/schema/access.ts";

export async function requirePersonRow({ db }: Services, id: string) {
  const row = await db.select().from(people).where(eq(people.id, id)).get();
  if (!row) throw new OperationError("not_found", "There is no such person.", "They may have been removed already.");
  return row;
}

/**
 * A database trigger refuses to remove the last admin, so the rule also holds when two admins demote each other at
 * once.
 */
export async function keepingAnAdmin(change: Promise<unknown>): Promise<void> {
  try {
    await change;
  } catch (error) {
    if (!String(error).includes("the last admin stays")) throw error;
    throw new OperationError("conflict", "This is the only admin.", "Make someone else an admin first.");
  }
}
