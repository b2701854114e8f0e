import { env, exports } from "cloudflare:workers";
import { expect, test } from "vitest";

test("concurrent first requests migrate an empty database once", async () => {
  await Promise.all([1, 2, 3].map(() => exports.default.fetch("http://localhost/")));
  const { results } = await env.DB.prepare("select name from d1_migrations order by id").all();
  expect(results.map(({ name }) => name)).toEqual(
    Object.keys(import.meta.glob("../../migrations/*.sql", { query: "?raw" })).map((path) => path.split("/").at(-1)),
  );
});
