// Runs once before the tests that go through PgBouncer.
import { startPooler } from "../../scripts/postgres.js";

export async function setup(project) {
  const pooler = await startPooler(process.env.TEST_POSTGRES_URL);
  project.provide("poolerUrl", pooler.url);
  return pooler.stop;
}
