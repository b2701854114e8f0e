import { eq } from "drizzle-orm";
import { z } from "zod";
import { openInvitations } from "../../access/joining.ts";
import { passkeys, people } from "../../state/schema/access.ts";
import { iso } from "../../time.ts";
import { defineOperation, readsState } from "../operation.ts";
import { role } from "./shapes.ts";

const person = z.object({ id: z.string(), email: z.string(), role });

export const peopleList = defineOperation({
  id: "people.list",
  title: "List people",
  description: "Everyone who can sign in, and the open invitations and password resets.",
  needs: "govern",
  hints: readsState,
  input: z.strictObject({}),
  output: z.object({
    people: z.array(person.extend({ passkeys: z.number(), createdAt: z.string() })),
    invitations: z.array(person.extend({ expiresAt: z.string() })),
    resets: z.array(z.object({ id: z.string(), email: z.string(), expiresAt: z.string() })),
  }),
  async handler(_, { services }) {
    const { db } = services;
    const { id, email, createdAt } = people;
    const rows = await db
      .select({ id, email, role: people.role, createdAt, passkeys: db.$count(passkeys, eq(passkeys.userId, id)) })
      .from(people)
      .orderBy(email);
    const links = await openInvitations(services);
    return {
      people: rows.map((row) => ({ ...row, createdAt: row.createdAt.toISOString() })),
      invitations: links.flatMap(({ role, expiresAt, ...rest }) =>
        role ? [{ ...rest, role, expiresAt: iso(expiresAt) }] : [],
      ),
      resets: links.flatMap(({ role, expiresAt, ...rest }) => (role ? [] : [{ ...rest, expiresAt: iso(expiresAt) }])),
    };
  },
});
