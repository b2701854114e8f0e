import { expect, test } from "vitest";
import { csv } from "../../../../src/connectors/csv/connector.ts";
import { scanPass } from "../../../support/passes.ts";
import { hosting, selection } from "./support.ts";

const fileOf = (ids) => `id,email,note\n${ids.map((id) => `${id},user${id}@example.test,"a note"\n`).join("")}`;
const upTo = (count) => Array.from({ length: count }, (_, index) => String(index + 1));
const ids = ({ records }) => records.map(({ id }) => id);

test("one client reads a large file with one download, and only as far as it has asked", async () => {
  const { host, open } = hosting(fileOf(upTo(50_000)));
  const { source, fields } = await open();
  await fields();
  const first = await source.scan(selection, source.start(selection), 1000);
  expect(host.bytesSent).toBeLessThan(400_000);
  const rest = await scanPass(source, selection, first.cursor);
  expect([...ids(first), ...ids(rest)]).toEqual(upTo(50_000));
  expect(host).toMatchObject({ downloads: 1, open: 0 });
  expect(rest.cursor).toBe(source.start(selection));
});

test("a new client resumes after any row, and closing a client ends its download", async () => {
  const { host, open } = hosting(fileOf(upTo(20_000)));
  const { source, opened } = await open();
  const page = await source.scan(selection, source.start(selection), 100);
  await opened.close();
  expect(host.open).toBe(0);
  expect(ids(await scanPass((await open()).source, selection, page.cursorAfter(41)))).toEqual(upTo(20_000).slice(42));
});

test.each([
  ["loses an early row", upTo(10).slice(1)],
  ["is sorted anew", upTo(10).reverse()],
  ["shrinks", ["9", "10"]],
])("when the file %s in mid-pass, the pass still sees every row that it has", async (_, after) => {
  const { host, open } = hosting(fileOf(upTo(10)));
  const { source } = await open();
  const { cursor } = await source.scan(selection, source.start(selection), 5);
  host.file = fileOf(after);
  expect(ids(await scanPass((await open()).source, selection, cursor))).toEqual(after);
});

const whole = fileOf(upTo(3));
const atRow = whole.indexOf("3,");

test.each([
  ["a broken connection", { cut: { after: atRow, how: "error" } }, "cut_off"],
  ["fewer bytes than stated", { cut: { after: atRow, how: "quietly" } }, "cut_off"],
  ["an end in mid-row", { cut: { after: atRow + 5, how: "quietly" }, statesLength: false }, "cut_off"],
  ["an end inside quotes", { cut: { after: whole.length - 4, how: "quietly" }, statesLength: false }, "bad_quotes"],
  ["a sign-in page", { signedOut: true }, "web_page"],
  ["a one-line sign-in page", { file: "<html>, sign in" }, "web_page"],
  ["a notice in plain text", { file: "Please sign in.\n" }, "missing_column"],
  ["an error in JSON", { file: '{"error": "expired"}' }, "not_csv"],
  ["an empty file", { file: "" }, "empty_file"],
  ["a row with too many cells", { file: `${whole}4,Doe, Jane,x\n` }, "ragged_row"],
  ["two key columns", { file: "id,ID\n1,2\n" }, "duplicate_column"],
  ["a quote that swallows the file", { file: `id,a\n1,"${"x\n".repeat(600_000)}` }, "bad_quotes"],
  ["a revoked key", { apiKey: "another-key" }, "bad_credentials"],
])("%s fails the pass, and the message has no cell or key in it", async (_, state, reason) => {
  const { host, records } = hosting(whole);
  Object.assign(host, state);
  const error = await records().catch((thrown) => thrown);
  expect(error).toMatchObject({ code: "provider_error", fault: { reason } });
  expect(error.message + error.next).not.toMatch(/example\.test|Jane|simulator-key/);
  expect(host.open).toBe(0);
});

test("a read looks through the whole file for its conditions, and pages without gaps", async () => {
  const { read } = await hosting(fileOf(upTo(12_000))).open();
  const where = [{ field: "id", op: "gt", value: 11_997 }];
  const first = await read({ where, limit: 2 });
  const second = await read({ where, limit: 2, page: first.nextPage });
  expect([ids(first), ids(second), second.nextPage]).toEqual([["11998", "11999"], ["12000"], undefined]);
  await expect(read({ where, limit: 2, page: "-1" })).rejects.toMatchObject({ code: "invalid_input" });
});

test("a sync cannot start from a time, since rows have none", async () => {
  const { source } = await hosting(whole).open();
  const check = source.check({ ...selection, since: "2027-01-01T00:00:00Z" });
  await expect(check).rejects.toMatchObject({ code: "invalid_input" });
});

test("the address tells two files apart without showing what guards them", () => {
  const [a, b] = [1, 2].map((gid) => csv.address({ url: `https://sheets.example.test/hidden/pub?gid=${gid}` }));
  expect(a).not.toBe(b);
  expect(a).not.toContain("hidden");
});

test("rows with no key or a repeated key are all given, across pages", async () => {
  const { source } = await hosting(fileOf(["1", "", "", "1", "1", "2"])).open();
  expect(ids(await scanPass(source, selection, undefined, 2))).toEqual(["1", null, null, "1", "1", "2"]);
});
