import { expect, test } from "vitest";
import { proposed } from "../../../support/passes.ts";
import { openHubspot } from "./open.ts";

test("an upsert creates a contact, and then updates it as its preview shows", async () => {
  const { portal, opened } = openHubspot();
  const upsert = (city) =>
    proposed(opened, "upsert_record", { stream: "contacts", properties: { email: "Ada@Example.test", city } });
  expect(upsert("Lyon").summary).toBe("Create or update the contact ada@example.test");
  expect((await upsert("Lyon").preview()).changes).toMatchObject([{ before: null, after: { city: "Lyon" } }]);
  const { reply } = await upsert("Lyon").run();
  expect((await upsert(null).preview()).changes).toMatchObject([
    { label: `ada@example.test (${reply.id})`, before: { city: "Lyon" }, after: { city: null } },
  ]);
  expect((await upsert(null).run()).reply).toEqual({ id: reply.id, created: false });
  expect(portal.find("contacts", reply.id).properties.city).toBe("");
});

test("a new address does not lift an opt-out", async () => {
  const { portal, opened } = openHubspot();
  const { id } = portal.add("contacts", { email: "ada@example.test" });
  portal.optOut("ada@example.test");
  const action = proposed(opened, "upsert_record", {
    stream: "contacts",
    id,
    properties: { email: "new@example.test" },
  });
  expect((await action.preview()).notes).toEqual([expect.stringContaining("opted out")]);
  await action.run();
  expect(portal.find("contacts", id).properties.email).toBe("new@example.test");
  expect(portal.optOuts.get("new@example.test")).toEqual(new Set(["all"]));
});

test.each([
  [{ stream: "contacts", properties: { email: "a@example.test", fristname: "A" } }, "no such property"],
  [
    { stream: "contacts", properties: { email: "a@example.test", hs_email_optout: false } },
    "sets this property itself",
  ],
  [{ stream: "contacts", properties: { email: "a@example.test", lifecyclestage: "Lead" } }, "its options"],
  [{ stream: "deals", matchOn: "erp_id", properties: { erp_id: "A", amount: "12,5" } }, "a number"],
  [{ stream: "companies", matchOn: "domain", properties: { domain: "example.test" } }, "not a unique property"],
  [{ stream: "deals", id: "1", properties: { amount: 1 } }, "no deal 1"],
])("the upsert %j is refused at propose", async (input, cause) => {
  await expect(proposed(openHubspot().opened, "upsert_record", input).check()).rejects.toMatchObject({
    code: "invalid_input",
    message: expect.stringContaining(cause),
  });
});

test("an update of a record that was deleted meanwhile fails, and creates nothing", async () => {
  const { portal, opened } = openHubspot();
  const action = proposed(opened, "upsert_record", { stream: "deals", id: "1", properties: { amount: 1 } });
  await expect(action.run()).rejects.toMatchObject({ code: "provider_error", fault: { kind: "refused" } });
  expect(portal.records.deals.size).toBe(0);
});

test("a plain create has no idempotency key, so it is never repeated", async () => {
  const { portal, opened } = openHubspot();
  const { reply } = await proposed(opened, "create_record", {
    stream: "deals",
    properties: { dealname: "Roof", amount: 0 },
  }).run();
  expect(portal.find("deals", reply.id).properties).toMatchObject({ dealname: "Roof", amount: "0" });
  expect(opened.client.actions.create_record.repeat).toBe("never");
});

test("archiving always needs a person, and may be repeated", async () => {
  const { portal, opened } = openHubspot();
  const { id } = portal.add("companies", { name: "Example Ltd" });
  const action = proposed(opened, "archive_record", { stream: "companies", id });
  expect(action.hazards).toEqual(["deletes"]);
  expect((await action.preview()).changes).toMatchObject([{ label: `Example Ltd (${id})`, after: null }]);
  expect([await action.run(), await action.run()]).toEqual([
    { reply: { archived: true } },
    { reply: { archived: false } },
  ]);
  await expect(action.check()).rejects.toMatchObject({ code: "invalid_input" });
});

test("archiving an id that was merged after the approval spares the record that absorbed it", async () => {
  const { portal, opened, addMany } = openHubspot();
  const [kept, twin] = addMany("contacts", 2);
  const action = proposed(opened, "archive_record", { stream: "contacts", id: twin.id });
  const merged = portal.merge("contacts", kept.id, twin.id);
  await action.run();
  expect([...portal.records.contacts.keys()]).toEqual([merged.id]);
});

test("addresses are opted out whether or not they are contacts, and a refused one is named by position", async () => {
  const intercept = ({ url }) => (url.includes("refused") ? Response.json({}, { status: 400 }) : undefined);
  const { portal, opened } = openHubspot({ intercept });
  portal.add("contacts", { email: "ada@example.test" });
  const action = proposed(opened, "opt_out", {
    emails: ["Ada@example.test", "refused@example.test", "a+b@example.test"],
  });
  expect((await action.preview()).changes.map(({ before }) => before)).toEqual([{ unsubscribed: false }, null, null]);
  expect((await action.run()).failedPositions).toEqual([1]);
  expect([...portal.optOuts.keys()]).toEqual(["ada@example.test", "a+b@example.test"]);
});

test("an opt-out of more addresses than the rate limit has room for waits, and finishes", async () => {
  const { portal, opened } = openHubspot();
  await opened.client.test();
  await proposed(opened, "opt_out", { emails: Array.from({ length: 100 }, (_, at) => `${at}@example.test`) }).run();
  expect(portal.optOuts.size).toBe(100);
  expect(portal.requests.filter(({ throttled }) => throttled)).toEqual([]);
});
