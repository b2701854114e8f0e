import { expect, test } from "vitest";
import { hosting } from "./support.ts";

const HEADER = "id,city,orders,spent\n";
const [NORTH, SOUTH] = ["Ann,Oslo,1,10.50\nBo,Umeå,4,1200\n", "Cy,Rome,2,0.10\nDi,Bari,7,0.20\n"];
const clean = HEADER + NORTH + SOUTH;
const idsIn = async (file, config) => (await hosting(file, config).records()).map(({ id }) => id);

test.each(
  Object.entries({
    "totals with gaps": `${clean}Total,,,1210.80`,
    "totals with no gap, one of them an average": `${clean}TOTAL,4,3.5,"1,210.80"\n\n`,
    "totals with a currency": `${clean}Sum,,-,$1210.80\n`,
    "a label in the second column": `${clean},Totals,14,\n`,
    "totals with no label": `${clean},,14,1210.80\n`,
    "subtotals and a grand total": `${HEADER}${NORTH}Subtotal,,5,\n${SOUTH}Subtotal,,9,\nGrand Total,,14,\n`,
    "two files, each with totals": `${HEADER}${NORTH}Total,,5,\n${HEADER}${SOUTH}Total,,9,\nTotal,,14,\n`,
    "a header that is spelled another way": `${HEADER}${NORTH}ID, City ,Orders,Spent,\n${SOUTH}`,
    "a quoted header after a byte-order mark": `${HEADER}${NORTH}\ufeff"id","city","orders","spent"\r\n${SOUTH}`,
    "a repeated title": `Customers\n\n${HEADER}${NORTH}Customers\n\n${HEADER}${SOUTH}`,
  }),
)("a file with %s gives the clean file's records", async (_, file) => {
  expect(await hosting(file).records()).toStrictEqual(await hosting(clean).records());
});

test.each([
  ["numbers", "id,n\n1,5\n2,6\nTotal (2 rows),99\n", ["1", "2"]],
  ["addresses", "id,n\na@x.test,5\nTotal,5\n", ["a@x.test"]],
  ["codes, with decimal commas", "id;n\nA-1;1.000,50\nA-2;2,25\nSumme;1.002,75\n", ["A-1", "A-2"]],
])("totals under a column of %s are skipped", async (_, file, ids) => {
  expect(await idsIn(file)).toEqual(ids);
});

test("totals are checked against every record, over many pages", async () => {
  const rows = Array.from({ length: 3000 }, (_, index) => `C-${index},${"x".repeat(100)},0.10\n`);
  expect(await idsIn(`id,note,n\n${rows.join("")}Total,,300.00\n`)).toHaveLength(3000);
});

test.each([
  ["Total,Paris,3,12\n", "Total"],
  ["Total Wine,,3,12\n", "Total Wine"],
  ["Total,,,\n", "Total"],
  [",,14,12\n", null],
  ["id,Paris,3,12\n", "id"],
])("%j is a record", async (row, id) => {
  expect(await idsIn(clean + row)).toEqual(["Ann", "Bo", "Cy", "Di", id]);
});

test.each([
  ["Total,,3,12\n", "Total"],
  ["Europe total,,14,\n", "Europe total"],
])("%j stops the read with its number, until the connection says what it is", async (row, id) => {
  await expect(idsIn(clean + row)).rejects.toMatchObject({
    fault: { reason: "unclear_totals" },
    message: expect.stringContaining("row 6"),
    next: expect.stringContaining("totalsRows"),
  });
  expect(await idsIn(clean + row, { totalsRows: "skip" })).toEqual(["Ann", "Bo", "Cy", "Di"]);
  expect(await idsIn(clean + row, { totalsRows: "keep" })).toEqual(["Ann", "Bo", "Cy", "Di", id]);
});

test.each([
  ["another order", `${HEADER}${NORTH}city,id,orders,spent\n${SOUTH}`, "second_header", 4],
  ["another column", `${HEADER}${NORTH}id,country,orders,spent\n${SOUTH}`, "second_header", 4],
  ["another title", `North\n${HEADER}${NORTH}South\n\n${HEADER}${SOUTH}`, "second_title", 5],
])("a second file with %s is refused", async (_, file, reason, row) => {
  await expect(idsIn(file)).rejects.toMatchObject({
    fault: { reason },
    message: expect.stringContaining(`row ${row} `),
  });
});

const PEOPLE = "id,Customer no,Spent\nLee,1,500\nKim,2,120\n";

test.each([
  ["only the ids add up", `${PEOPLE}Sum,3,75\n`],
  ["the ids add up and the rest is blank", `${PEOPLE}Sum,3,\n`],
  ["its one number is small", "id,visits\nLee,2\nKim,1\nSum,3\n"],
  ["its label is unknown and it is the last", "id;Umsatz\nLee;10\nKim;20\nAlles zusammen;30\n\n"],
  ["its label is unknown and another file follows", "id,n\nLee,10\nKim,20\nAll,30\nid,n\n"],
])("a row is unclear where %s", async (_, file) => {
  const unclear = { fault: { reason: "unclear_totals" }, message: expect.stringContaining("row 4") };
  await expect(idsIn(file)).rejects.toMatchObject(unclear);
  expect(await idsIn(file, { totalsRows: "keep" })).toHaveLength(3);
  expect(await idsIn(file, { totalsRows: "skip" })).toEqual(["Lee", "Kim"]);
});

test.each([
  `${PEOPLE},3,\n`,
  `${PEOPLE}Ito,3,75\n`,
  "id,n\nLee,1\nKim,2\nIto,3\n",
  "id,n\nA-1,10\nA-2,20\nA-3,30\n",
  "id,n\nLee,10\nKim,20\nIto,30\nRoe,5\n",
])("every row of %j is a record", async (file) => {
  expect(await idsIn(file)).toHaveLength(file.split("\n").length - 2);
});

test.each([5, 0])("the subtotal of a group of one record with %i is skipped like the others", async (amount) => {
  const groups = `East,Ann,10\nEast,Bob,20\nEast Total,,30\nWest,Cy,${amount}\nWest Total,,${amount}\n`;
  const file = `Region,id,Amount\n${groups}Grand Total,,${30 + amount}\n`;
  expect(await idsIn(file, { totalsRows: "skip" })).toEqual(["Ann", "Bob", "Cy"]);
});

test.each(["Gesamtergebnis", "Ergebnis", "Eindtotaal", "Total Result", "Totale complessivo", "Общий итог", "総計"])(
  "totals under the label %s are skipped",
  async (label) => {
    expect(await idsIn(`id;Umsatz\nAnn;10\nBob;20\n${label};30\n`)).toEqual(["Ann", "Bob"]);
  },
);
