import * as fc from "fast-check";
import { expect, test } from "vitest";
import { HOUR } from "../../../support/time.ts";
import { many, openBrevo, person } from "./open.ts";

async function openSource(count, selected = {}, options?) {
  const opened = openBrevo(options);
  many(count, (n) => opened.sim.addContact({ email: person(n) }));
  await opened.clock.sleep(HOUR);
  const { source } = await opened.opened.stream("contacts");
  const selection = { key: "id", where: [], fields: ["id", "email", "FIRSTNAME"], ...selected };
  async function pass(from = source.start(selection), limit = 1000, betweenPages = () => {}) {
    const records = [];
    for (let cursor = from; ; betweenPages()) {
      const page = await source.scan(selection, cursor, limit);
      records.push(...page.records);
      cursor = page.cursor;
      if (page.done) return { records, emails: records.map(({ email }) => email), cursor };
    }
  }
  return { ...opened, source, selection, pass };
}

test("a pass gives each contact once, and the next gives only what changed", async () => {
  const { sim, clock, pass } = await openSource(2100);
  const first = await pass();
  expect(first.emails).toEqual(many(2100, person));
  expect((await pass(first.cursor)).cursor).toBe(first.cursor);
  await clock.sleep(HOUR);
  sim.unsubscribe(person(5));
  expect((await pass(first.cursor)).records).toMatchObject([{ id: 6, emailBlacklisted: true, FIRSTNAME: null }]);
});

test("deletes during a pass hide no other contact", async () => {
  const deletions = fc.array(fc.tuple(fc.nat(119), fc.nat(40)), { maxLength: 4 });
  const property = fc.asyncProperty(deletions, fc.integer({ min: 1, max: 50 }), async (ranges, limit) => {
    const { sim, pass } = await openSource(120);
    const pending = [...ranges];
    const { emails } = await pass(undefined, limit, () => {
      const [start = 0, length = 0] = pending.pop() ?? [];
      for (const { email } of sim.contacts().slice(start, start + length)) sim.deleteContact(email);
    });
    expect(emails).toEqual(expect.arrayContaining(sim.contacts().map(({ email }) => email)));
  });
  await fc.assert(property, { seed: 5, numRuns: 40 });
});

test("an edit behind a running pass arrives in the next", async () => {
  const { sim, clock, pass } = await openSource(4);
  let edited = false;
  const first = await pass(undefined, 1, () => {
    if (!edited) sim.addContact({ email: person(0), attributes: { FIRSTNAME: "Edited" } });
    edited = true;
    clock.sleep(HOUR);
  });
  expect((await pass(first.cursor)).records).toMatchObject([{ FIRSTNAME: "Edited" }]);
});

test("reading resumes just after any record", async () => {
  const { source, selection, pass } = await openSource(30);
  const page = await source.scan(selection, source.start(selection), 20);
  expect((await pass(page.cursorAfter(14))).emails).toEqual(many(30, person).slice(15));
});

test("nothing last changed before the starting point is given", async () => {
  const { sim, source, selection, pass } = await openSource(3, { since: "2027-01-01T01:00:00.000Z" });
  sim.unsubscribe(person(1));
  expect((await pass()).emails).toEqual([person(1)]);
  expect((await source.lookup(selection, ["1", "2"])).records).toMatchObject([{ id: 2 }]);
});

test("a lookup asks for twenty ids at a time and leaves out the deleted", async () => {
  const { sim, source, selection } = await openSource(50);
  sim.deleteContact(person(0));
  expect(
    (
      await source.lookup(
        selection,
        many(50, (n) => String(n + 1)),
      )
    ).records,
  ).toHaveLength(49);
  expect(sim.requests).toHaveLength(3);
});

test("a reply that is no page is an error, not the end of the pass", async () => {
  const { pass } = await openSource(3, {}, { around: async () => Response.json({}) });
  await expect(pass()).rejects.toMatchObject({ code: "provider_error", fault: { reason: "unexpected_reply" } });
});

test("a key that Brevo cannot look up is refused", async () => {
  const { source, selection } = await openSource(0, { key: "FIRSTNAME" });
  await expect(source.check(selection)).rejects.toMatchObject({ code: "invalid_input" });
});
