import { Client } from "@hubspot/api-client";
import { expect, onTestFinished, test } from "vitest";
import { NEWSLETTER } from "../../../../simulators/hubspot/properties.ts";
import { serveOnLoopback } from "../../../support/loopback.ts";
import { idsOf } from "../../../support/passes.ts";
import { openHubspot } from "./open.ts";

test("values have their property's type, and an empty one is null", async () => {
  const { portal, read } = openHubspot();
  portal.define("deals", { name: "won", type: "bool" });
  portal.define("deals", { name: "due", type: "date" });
  portal.define("deals", { name: "serial", type: "number" });
  portal.define("deals", { name: "regions", type: "enumeration", fieldType: "checkbox", options: ["eu", "us"] });
  const given = {
    amount: "0",
    won: "false",
    due: "1798761600000",
    serial: "9007199254740993",
    regions: "eu;us",
    dealname: "",
  };
  const { id } = portal.add("deals", given);
  expect((await read("deals", { id, fields: Object.keys(given) })).records).toEqual([
    { id, amount: 0, won: false, due: "2027-01-01", serial: "9007199254740993", regions: ["eu", "us"], dealname: null },
  ]);
});

test("a contact has opted out if it left all email or any one type", async () => {
  const { portal, read } = openHubspot();
  for (const name of ["stays", "all", "one"]) portal.add("contacts", { email: `${name}@example.test` });
  portal.optOut("all@example.test");
  portal.optOut("one@example.test", NEWSLETTER);
  expect((await read("contacts")).records.map(({ optedOut }) => optedOut)).toEqual([false, true, true]);
});

test("a contact is found by address in one request, before search knows of it", async () => {
  const { portal, opened, read, addMany } = openHubspot();
  portal.settings.indexLagMs = 60_000;
  addMany("contacts", 60);
  const { id } = portal.add("contacts", { email: "ada@example.test" });
  await (await opened.stream("contacts")).fields();
  const { records } = await read("contacts", { where: [{ field: "email", op: "eq", value: "Ada@Example.test" }] });
  expect(idsOf(records)).toEqual([id]);
  expect(opened.requests()).toBe(2);
});

test("a filtered read pages past the search cap", async () => {
  const { portal, read, addMany } = openHubspot();
  portal.settings.searchCap = 4;
  addMany("deals", 3, { amount: "5" });
  const large = addMany("deals", 9, { amount: "500" });
  const found = [];
  let page;
  do {
    const result = await read("deals", { where: [{ field: "amount", op: "gt", value: 100 }], limit: 4, page });
    found.push(...result.records);
    page = result.nextPage;
  } while (page);
  expect(idsOf(found)).toEqual(idsOf(large));
});

test("more properties than fit in an address or a search are still read", async () => {
  const { portal, read } = openHubspot();
  const fields = Array.from({ length: 400 }, (_, at) => `a_rather_long_property_name_${at}`);
  for (const name of fields) portal.define("companies", { name, type: "string" });
  portal.add("companies", { city: "Lyon", [fields[399]]: "last" });
  for (const where of [[], [{ field: "city", op: "eq", value: "Lyon" }]]) {
    expect((await read("companies", { fields, where })).records).toMatchObject([{ [fields[399]]: "last" }]);
  }
});

test("the test names the account and each scope that the key lacks", async () => {
  const { portal, opened } = openHubspot();
  expect(await opened.client.test()).toEqual({ account: "Account 4242", accountId: "4242", warnings: [] });
  portal.settings.deniedScopes = ["crm.objects.deals.read", "communication_preferences.read_write"];
  const { warnings } = await opened.client.test();
  expect(warnings).toEqual(portal.settings.deniedScopes.map((scope) => expect.stringContaining(scope)));
});

test.each([
  [429, { message: "You have reached your secondly limit." }, {}, 1000],
  [429, { policyName: "TEN_SECONDLY_ROLLING" }, {}, 10_000],
  [429, { policyName: "DAILY" }, {}, 3_600_000],
  [423, {}, {}, 2000],
  [477, {}, { "retry-after": "7200" }, 7_200_000],
])("HTTP %i with %j and %j asks for a wait of %i ms", async (status, body, headers, retryAfterMs) => {
  const { read } = openHubspot({ retries: 0, intercept: () => Response.json(body, { status, headers }) });
  await expect(read("deals")).rejects.toMatchObject({ code: "rate_limited", fault: { retryAfterMs } });
});

test("HubSpot's own client works against the simulator", async () => {
  const { portal } = openHubspot();
  // The client still calls the paths of version 3, whose bodies are those of the dated version.
  const dated = (url) => url.replace(/\/crm\/v3\/(objects|properties)\//, "/crm/$1/2026-09/");
  const server = await serveOnLoopback((request) => portal.fetch(new Request(dated(request.url), request)));
  onTestFinished(() => server.close());
  const { contacts, companies, properties } = new Client({ accessToken: portal.apiKey, basePath: server.url }).crm;

  const inputs = ["Ada@example.test", "bad"].map((email) => ({ objectWriteTraceId: email, properties: { email } }));
  expect(await contacts.batchApi.create({ inputs })).toMatchObject({
    results: [{ objectWriteTraceId: "Ada@example.test", createdAt: expect.any(Date) }],
    errors: [{ category: "VALIDATION_ERROR", context: { objectWriteTraceId: ["bad"] } }],
  });
  const filters = [{ propertyName: "lastmodifieddate", operator: "GTE", value: "0" }];
  const found = await contacts.searchApi.doSearch({
    filterGroups: [{ filters }],
    sorts: ["hs_object_id"],
    properties: ["email"],
  });
  expect(found).toMatchObject({ total: 1, results: [{ properties: { email: "ada@example.test" } }] });
  const ids = [{ id: found.results[0].id }];
  await contacts.batchApi.update({ inputs: [{ ...ids[0], properties: { city: "Lyon" } }] });
  const read = await contacts.batchApi.read({ inputs: ids, properties: ["city"], propertiesWithHistory: [] });
  expect(read.results[0].properties.city).toBe("Lyon");
  await contacts.batchApi.archive({ inputs: ids });
  expect((await contacts.basicApi.getPage()).results).toEqual([]);

  const upserted = await companies.batchApi.upsert({ inputs: [{ id: "A1", idProperty: "erp_id", properties: {} }] });
  expect(upserted.results).toMatchObject([{ _new: true }]);
  const { results } = await properties.coreApi.getAll("companies");
  expect(results.filter(({ hasUniqueValue }) => hasUniqueValue)).toMatchObject([{ name: "erp_id" }]);
});
