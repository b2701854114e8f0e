import { expect, test } from "vitest";
import { follow, idsOf } from "../../../support/passes.ts";
import { HOUR, MINUTE } from "../../../support/time.ts";
import { openHubspot } from "./open.ts";

/** An account whose records are two hours old, and a sync that has read them all. */
async function backfilled(type, count, options) {
  const opened = openHubspot(options);
  const all = opened.addMany(type, count);
  await opened.clock.sleep(2 * HOUR);
  const reader = await follow(opened.opened, type, { fields: ["city"], ...options });
  expect(idsOf(await reader.pass())).toEqual(idsOf(all));
  await opened.clock.sleep(MINUTE);
  return { ...opened, all, reader };
}

test.each(["contacts", "companies", "deals"])("after a full pass, only changed %s are read", async (type) => {
  const { portal, reader, all } = await backfilled(type, 150);
  portal.update(type, all[7].id);
  expect(idsOf(await reader.pass())).toEqual([all[7].id]);
});

test("more records at one timestamp than a search will return all arrive, and the pass ends", async () => {
  const { portal, reader, addMany, clock } = await backfilled("contacts", 0);
  const imported = addMany("contacts", 10_500);
  expect(idsOf(await reader.pass())).toEqual(idsOf(imported));
  expect(portal.requests.filter(({ throttled }) => throttled)).toEqual([]);

  // They are read once more while they lie in the overlap, and then never again.
  await clock.sleep(2 * HOUR);
  await reader.pass();
  expect(await reader.pass()).toEqual([]);
});

test("a change that search shows 55 minutes late arrives, whatever passes ran meanwhile", async () => {
  const { portal, reader, all, clock } = await backfilled("contacts", 2);
  await clock.sleep(5 * HOUR);
  portal.settings.indexLagMs = 55 * MINUTE;
  portal.update("contacts", all[0].id);
  portal.settings.indexLagMs = 0;
  await clock.sleep(54 * MINUTE);
  portal.update("contacts", all[1].id);
  expect(idsOf(await reader.pass())).toEqual([all[1].id]);
  await clock.sleep(3 * HOUR);
  expect(idsOf(await reader.pass())).toContain(all[0].id);
});

test("values that the index still holds are never delivered in place of the current ones", async () => {
  const { portal, reader, all } = await backfilled("contacts", 1);
  portal.update("contacts", all[0].id, { city: "Old" });
  portal.settings.indexLagMs = HOUR;
  portal.update("contacts", all[0].id, { city: "New" });
  expect(await reader.pass()).toMatchObject([{ city: "New" }]);
});

test("a timestamp from the future does not move the cursor past other changes", async () => {
  const { portal, reader, all, clock } = await backfilled("contacts", 2);
  portal.update("contacts", all[1].id, { lastmodifieddate: new Date(clock.now() + 9 * HOUR).toISOString() });
  await reader.pass();
  portal.update("contacts", all[0].id);
  expect(idsOf(await reader.pass())).toContain(all[0].id);
});

test("a search resumes from just after any record", async () => {
  const { reader, addMany } = await backfilled("deals", 0);
  const added = addMany("deals", 5);
  reader.cursor = (await reader.page()).cursorAfter(1);
  expect(idsOf(await reader.pass())).toEqual(idsOf(added.slice(2)));
});

test("deleted and merged ids are gone, and the merged record arrives under its new id", async () => {
  const { portal, reader, all } = await backfilled("contacts", 4);
  portal.remove("contacts", all[0].id);
  const merged = portal.merge("contacts", all[1].id, all[2].id);
  expect(idsOf(await reader.pass())).toEqual([merged.id]);
  expect(idsOf((await reader.lookup(idsOf(all))).records)).toEqual([all[3].id]);
});

test("a 207 that holds another error than 'not found' is no deletion", async () => {
  const partial = { results: [], errors: [{ category: "INTERNAL_ERROR" }] };
  const intercept = ({ url }) => (url.endsWith("/read") ? Response.json(partial, { status: 207 }) : undefined);
  const { reader, all } = await backfilled("deals", 1, { intercept });
  await expect(reader.lookup(idsOf(all))).rejects.toMatchObject({
    code: "provider_error",
    fault: { reason: "partial_read" },
  });
});

test("nothing last changed before the starting point is scanned, looked up or counted", async () => {
  const { portal, opened, clock, addMany } = openHubspot();
  const all = addMany("contacts", 2);
  await clock.sleep(MINUTE);
  const reader = await follow(opened, "contacts", { since: new Date(clock.now()).toISOString() });
  const changed = portal.update("contacts", all[1].id);
  expect(idsOf([...(await reader.pass()), ...(await reader.pass())])).toEqual(idsOf([changed, changed]));
  expect(idsOf((await reader.lookup(idsOf(all))).records)).toEqual([changed.id]);
  expect(await reader.source.count(reader.selection)).toBe(1);
});

test("a contact sync on hs_lastmodifieddate, which is often empty, is refused when saved", async () => {
  const { source, selection } = await follow(openHubspot().opened, "contacts", { cursorField: "hs_lastmodifieddate" });
  await expect(source.check(selection)).rejects.toMatchObject({ code: "invalid_input" });
});
