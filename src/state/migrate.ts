import tables from "../../migrations/0000_tables.sql";
import guards from "../../migrations/0001_guards.sql";
import planReason from "../../migrations/0002_plan_reason.sql";
import connectionVersions from "../../migrations/0003_connection_versions.sql";
import revokeApproval from "../../migrations/0004_revoke_approval.sql";
import overrides from "../../migrations/0005_overrides.sql";
import syncHealth from "../../migrations/0006_sync_health.sql";
import oauthAndNotices from "../../migrations/0007_oauth_and_notices.sql";
import runSlots from "../../migrations/0008_run_slots.sql";
import hiddenColumns from "../../migrations/0009_hidden_columns.sql";
import historyAndBaselines from "../../migrations/0010_history_and_baselines.sql";
import undoAndReadBack from "../../migrations/0011_undo_and_read_back.sql";

/** In order, under the names that `wrangler d1 migrations` gives them, so that either can apply them. */
const migrations = {
  "0000_tables.sql": tables,
  "0001_guards.sql": guards,
  "0002_plan_reason.sql": planReason,
  "0003_connection_versions.sql": connectionVersions,
  "0004_revoke_approval.sql": revokeApproval,
  "0005_overrides.sql": overrides,
  "0006_sync_health.sql": syncHealth,
  "0007_oauth_and_notices.sql": oauthAndNotices,
  "0008_run_slots.sql": runSlots,
  "0009_hidden_columns.sql": hiddenColumns,
  "0010_history_and_baselines.sql": historyAndBaselines,
  "0011_undo_and_read_back.sql": undoAndReadBack,
};

const migrated = new WeakSet<D1Database>();

/** Brings D1 up to date, once for each isolate. Each file runs in one batch with its record, so a race is harmless. */
export async function migrate(db: D1Database): Promise<void> {
  if (migrated.has(db)) return;
  const applied = await appliedNames(db);
  for (const [name, text] of Object.entries(migrations)) {
    if (applied.includes(name)) continue;
    const statements = text.split("--> statement-breakpoint").map((statement) => db.prepare(statement));
    try {
      await db.batch([db.prepare("insert into d1_migrations (name) values (?)").bind(name), ...statements]);
    } catch (error) {
      if (!(await appliedNames(db)).includes(name)) throw error;
    }
  }
  migrated.add(db);
}

async function appliedNames(db: D1Database): Promise<string[]> {
  const [, names] = await db.batch<{ name: string }>([
    db.prepare(`create table if not exists d1_migrations (
      id integer primary key autoincrement, name text unique, applied_at timestamp default current_timestamp not null)`),
    db.prepare("select name from d1_migrations"),
  ]);
  return names?.results.map(({ name }) => name) ?? [];
}
