// The real Brevo connector against its simulator, on a simulated clock, since its rate limit makes this take minutes.
import { expect, test } from "vitest";
import { createBrevoSimulator } from "../../../simulators/brevo/index.ts";
import { connectors } from "../../../src/connectors/registry.ts";
import { createWorld } from "../../simulation/world.ts";

test("when every address changes, each rename follows soon after the check for an opt-out", async () => {
  const count = 700;
  const delays = [];
  let checkedAt = 0;
  const world = createWorld({
    connectors,
    fetch(url, init) {
      if (init.method === "GET" && url.includes("/contacts")) checkedAt = world.timeline.now();
      if (init.method === "PUT") delays.push(world.timeline.now() - checkedAt);
      return brevo.fetch(new Request(url, init));
    },
  });
  const brevo = createBrevoSimulator({ apiKey: "xkeysib-test", now: world.timeline.now });
  world.connect("brevo", "brevo", { apiKey: "xkeysib-test", baseUrl: "http://127.0.0.1:1/v3" });
  world.shop.fill(count);
  const first = await world.live({
    destination: { connection: "brevo", stream: "contacts" },
    mapping: { email: "email", FIRSTNAME: "name" },
    guards: { renameShare: 1 },
  });
  expect(first.counts.insert).toBe(count);

  world.shop.fill(count, (id) => ({ email: `person${id}@moved.test` }));
  expect(await world.run()).toMatchObject({ status: "succeeded", counts: { update: count, insert: 0 } });
  expect(delays).toHaveLength(count);
  expect(Math.max(...delays)).toBeLessThan(30_000);
});
