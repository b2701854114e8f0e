import { expect, test } from "vitest";
import { scanPass } from "../../../support/passes.ts";
import { HOUR } from "../../../support/time.ts";
import { baseUrl, connect } from "./support.ts";

const selection = { key: "id", where: [], fields: ["id"] };
const modifiedSince = { param: "updated_since", field: "updated_at" };
const sized = { sizeParam: "limit", size: 100 };
const styles = {
  cursor: { path: "/cursor/contacts", records: "data", paging: { type: "cursor", param: "cursor", next: "meta.next" } },
  after: {
    path: "/after/contacts",
    records: "data",
    paging: { type: "cursor", param: "starting_after", after: "id", more: "has_more" },
  },
  offset: { path: "/offset/contacts", records: "data", paging: { type: "offset", total: "total", ...sized } },
  page: { path: "/page/contacts", paging: { type: "page", ...sized } },
  "Link header": { path: "/link/contacts", records: "data", paging: { type: "link" } },
  "body link": { path: "/link/contacts", records: "data", paging: { type: "link", next: "links.next", ...sized } },
};
const ids = ({ records }) => records.map(({ id }) => id).sort((a, b) => a - b);
const upTo = (count) => Array.from({ length: count }, (_, index) => index + 1);

/** Contacts 1 to `count`, changed an hour apart. */
async function streamOf(read, count, config) {
  const { api, opened, clock } = connect({ streams: { contacts: { read } }, ...config });
  for (const id of upTo(count)) {
    api.put({ id, plan: id % 2 ? "free" : "pro" });
    await clock.sleep(HOUR);
  }
  const stream = await opened.stream("contacts");
  return { api, opened, clock, stream, source: stream.source };
}

test.each(Object.keys(styles))("%s paging gives every record once, also where the size is capped", async (style) => {
  const { source, stream } = await streamOf(styles[style], 120);
  expect(ids(await scanPass(source, selection))).toEqual(upTo(120));
  const first = await stream.read({ where: [], limit: 10 });
  const second = await stream.read({ where: [], limit: 10, page: first.nextPage });
  expect(new Set([...ids(first), ...ids(second)]).size).toBe(2 * first.records.length);
});

test("reading resumes after any record of a page, and repeats the page if it has changed", async () => {
  const { api, source } = await streamOf(styles.offset, 8);
  const cursor = (await source.scan(selection, source.start(selection), 3)).cursorAfter(2);
  expect(ids(await scanPass(source, selection, cursor))).toEqual([4, 5, 6, 7, 8]);
  api.contacts.delete("1");
  expect(ids(await scanPass(source, selection, cursor))).toEqual([2, 3, 4, 5, 6, 7, 8]);
});

test("a later pass asks only for changes, with an overlap that catches a late one, and then rests", async () => {
  const { api, source, clock } = await streamOf({ ...styles.cursor, modifiedSince }, 30);
  const first = await scanPass(source, selection);
  expect((await scanPass(source, selection, first.cursor)).cursor).toBe(first.cursor);
  api.put({ id: 31, updated_at: new Date(clock.now() - HOUR - 60_000).toISOString() });
  api.put({ id: 2 });
  expect(ids(await scanPass(source, selection, first.cursor))).toEqual([2, 30, 31]);
});

test("a record edited behind a slow pass arrives with the next one", async () => {
  const { api, source, clock } = await streamOf({ ...styles.cursor, modifiedSince }, 15);
  const page = await source.scan(selection, source.start(selection), 10);
  api.put({ id: 1 });
  await clock.sleep(HOUR);
  api.put({ id: 9 });
  const { cursor } = await scanPass(source, selection, page.cursor);
  expect(ids(await scanPass(source, selection, cursor))).toContain(1);
});

test("a record that an edit shifts onto a page already read arrives with the next pass", async () => {
  const paging = { type: "page", sizeParam: "limit", size: 1 };
  const { api, source } = await streamOf({ ...styles.page, paging, modifiedSince }, 4);
  const page = await source.scan(selection, source.start(selection), 1);
  api.put({ id: 1 });
  const rest = await scanPass(source, selection, page.cursor);
  expect(ids(rest)).not.toContain(2);
  expect(ids(await scanPass(source, selection, rest.cursor))).toContain(2);
});

test("nothing last changed before the starting point is given, even if the API ignores the parameter", async () => {
  const { api, source } = await streamOf({ ...styles.cursor, modifiedSince: { ...modifiedSince, param: "x" } }, 5);
  expect(ids(await scanPass(source, { ...selection, since: api.contacts.get("4").updated_at }))).toEqual([4, 5]);
});

test.each([
  ['{"error":"busy"}', "unexpected_reply"],
  ['{"data":null}', "unexpected_reply"],
  ['{"data":[1]}', "unexpected_reply"],
  ['{"data":[{"id":1}', "not_json"],
  ["", "not_json"],
  ["<html>Sign in</html>", "web_page"],
  ['{"data":[],"has_more":true}', "paging_stuck"],
])("the reply %j throws, and never passes for an empty page", async (body, reason) => {
  const { api, source } = await streamOf(styles.after, 1);
  api.intercept = () => new Response(body);
  await expect(scanPass(source, selection)).rejects.toMatchObject({ code: "provider_error", fault: { reason } });
});

test.each([
  [{ ...styles["Link header"], paging: undefined }, "paging_missing"],
  [{ ...styles.page, paging: { type: "page", param: "p" } }, "paging_stuck"],
  [{ ...styles.cursor, paging: { ...styles.cursor.paging, param: "c" } }, "paging_stuck"],
  [{ ...styles.after, paging: { ...styles.after.paging, after: "uuid" } }, "unexpected_reply"],
  [{ ...styles.page, path: "/nowhere" }, "wrong_path"],
])("the mistaken declaration %j fails, and neither loops nor ends early", async (read, reason) => {
  const { source } = await streamOf(read, 30);
  await expect(scanPass(source, selection)).rejects.toMatchObject({ fault: { reason } });
});

test("a cursor that has expired starts the pass again, and one that never worked fails", async () => {
  const { api, source, clock } = await streamOf(styles.cursor, 15);
  const { cursor } = await source.scan(selection, source.start(selection), 10);
  api.intercept = ({ path }) => (path.includes("cursor=") ? new Response("", { status: 400 }) : undefined);
  await expect(source.scan(selection, cursor, 10)).rejects.toMatchObject({ fault: { kind: "refused" } });
  await clock.sleep(HOUR);
  expect(ids(await source.scan(selection, cursor, 10))).toContain(1);
});

test("a next link to another origin is not followed", async () => {
  const { api, source } = await streamOf(styles["body link"], 1);
  api.intercept = () => Response.json({ data: [], links: { next: "http://127.0.0.1:4001/link/contacts" } });
  await expect(scanPass(source, selection)).rejects.toMatchObject({ fault: { reason: "foreign_link" } });
  expect(api.requests).toHaveLength(1);
});

test("a key in the query is sent with every page and kept out of cursors", async () => {
  const query = { api_key: "http-simulator-key" };
  const { source } = await streamOf(styles["Link header"], 15, { headers: {}, query });
  const { cursor } = await source.scan(selection, source.start(selection), 10);
  expect(cursor).not.toContain(query.api_key);
  expect((await scanPass(source, selection, cursor)).records).toHaveLength(5);
});

test("a page token that was altered reads nothing", async () => {
  const { api, stream } = await streamOf(styles["Link header"], 15);
  const { nextPage } = await stream.read({ where: [], limit: 10 });
  for (const page of [`${baseUrl}/contacts/1`, nextPage.replace("/link/", "/after/")]) {
    await expect(stream.read({ where: [], limit: 10, page })).rejects.toMatchObject({ code: "invalid_input" });
  }
  expect(api.requests).toHaveLength(1);
});

test("a read uses the item path for an id and a declared filter for a condition", async () => {
  const item = { path: "/contacts/{id}", record: "data" };
  const { stream } = await streamOf({ ...styles.cursor, item, filters: { plan: "plan" } }, 4);
  expect(ids(await stream.read({ id: "3", where: [], limit: 10 }))).toEqual([3]);
  expect(ids(await stream.read({ where: [{ field: "plan", op: "eq", value: "pro" }], limit: 10 }))).toEqual([2, 4]);
  await expect(stream.read({ id: "9", where: [], limit: 10 })).rejects.toMatchObject({ code: "not_found" });
  await expect(stream.read({ id: "..", where: [], limit: 10 })).rejects.toMatchObject({ code: "invalid_input" });
});

test("saving a sync checks its names against the first page", async () => {
  const { source } = await streamOf(styles.cursor, 2);
  expect(await source.check({ ...selection, fields: ["id", "paln"] })).toEqual([
    expect.stringContaining('mean "plan"'),
  ]);
  for (const wrong of [{ key: "uid" }, { since: "2027-01-01T00:00:00Z" }, { cursorField: "plan" }]) {
    await expect(source.check({ ...selection, ...wrong })).rejects.toMatchObject({ code: "invalid_input" });
  }
});

test("the test names a stream that the key may not read", async () => {
  const { api, opened } = connect({ streams: { a: { read: styles.page }, b: { read: styles.cursor } } });
  api.intercept = ({ path }) => (path.startsWith("/cursor") ? new Response("", { status: 403 }) : undefined);
  expect((await opened.client.test()).warnings).toEqual([expect.stringContaining('may not read "b"')]);
  api.intercept = () => new Response("", { status: 403 });
  await expect(opened.client.test()).rejects.toMatchObject({ fault: { reason: "not_permitted" } });
});

test("records with no key or a repeated key are all given, even whole pages of them", async () => {
  const { api, source } = await streamOf(styles.offset, 250);
  for (const id of [251, 252]) api.put({ id, code: "same" });
  expect(ids(await scanPass(source, { ...selection, key: "code" }))).toEqual(upTo(252));
});
