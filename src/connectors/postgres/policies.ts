// Row-level security hides rows without an error, so a stream that it empties would pass for one that is empty.
import type { Host } from "../contract/connector.ts";
import { isFault, misconfigured } from "../contract/provider-error.ts";
import { memoise } from "../shared/memoise.ts";
import type { Relation } from "./catalog.ts";
import type { Database } from "./database.ts";

export interface Policies {
  /** Throws if the stream is empty and no policy is for this user. */
  requirePolicy(): Promise<void>;
  /** Also throws if the user has a policy, and that admits none of a table's rows. */
  requireRows(): Promise<void>;
  /** What `requireRows` would throw. */
  warning(): Promise<string | undefined>;
}

interface Hiding {
  table: string;
  hasPolicy: boolean;
}

/** A statement locks each table that it names, also through views, so its own locks tell what a stream is made of. */
const hidingTables = (from: string) => `select c.oid::regclass::text as table, mine.count > 0 as "hasPolicy"
  from pg_class c, lateral (
    select count(*), bool_or(pg_get_expr(p.polqual, p.polrelid) = 'true') as unconditional from pg_policy p
    where p.polrelid = c.oid and p.polpermissive and p.polcmd in ('r', '*')
      and exists (select from unnest(p.polroles) id where case when id = 0 then true else pg_has_role(id, 'usage') end)
  ) mine
  where c.oid in (select relation from pg_locks where pid = pg_backend_pid())
    and c.relrowsecurity and not c.relispartition and row_security_active(c.oid)
    and case when mine.unconditional or (mine.count > 0 and c.relkind = 'r' and pg_relation_size(c.oid) = 0) then false
      else not exists (select from ${from} t) end
  order by 2 limit 1`;

async function findHiding(database: Database, { kind, policed, from }: Relation): Promise<Hiding | undefined> {
  if (kind === "table" && !policed) return undefined;
  const [hiding] = await database.read<Hiding>({ text: hidingTables(from), values: [] });
  if (!hiding || kind === "table") return hiding;
  // A view usually reads with its owner's rights. With this setting the server refuses only if a policy applies.
  try {
    await database.read({ text: `select from ${from} t limit 0`, values: [] }, { settings: ["row_security = off"] });
    return undefined;
  } catch (error) {
    if (isFault(error, "account") && error.fault.reason === "not_permitted") return hiding;
    throw error;
  }
}

function faultOf({ table, hasPolicy }: Hiding) {
  const cause = hasPolicy ? "its policies admit this user to no row here" : "no policy is for this user";
  return misconfigured(
    "hidden_by_policy",
    `row-level security is on for ${table}, and ${cause}, so it reads as empty.`,
    `To show the user every row, run: create policy countersign_reads on ${table} for select to <user> using (true).`,
  );
}

export function policiesOf(database: Database, host: Host, relation: () => Promise<Relation>): Policies {
  const find = memoise(async () => findHiding(database, await relation()));
  return {
    async requirePolicy() {
      const hiding = await find();
      if (hiding && !hiding.hasPolicy) throw host.error(faultOf(hiding));
    },
    async requireRows() {
      const hiding = await find();
      if (hiding) throw host.error(faultOf(hiding));
    },
    async warning() {
      const hiding = await find();
      const error = hiding && host.error(faultOf(hiding));
      return error && `${error.message} ${error.next}`;
    },
  };
}
