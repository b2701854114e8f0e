import * as fc from "fast-check";
import { getCountries, getCountryCallingCode, parsePhoneNumberFromString } from "libphonenumber-js/min";
import examples from "libphonenumber-js/mobile/examples";
import { expect, test } from "vitest";
import { ordinaryPhone } from "../../../src/engine/mapping/phone-plans.ts";
import { compile, converted } from "./support.ts";

const rejected = (code) => ({ rejected: `${code}:T` });

test.each([
  [{ as: "number" }, "12.50", 12.5],
  [{ as: "number" }, "1.234", 1.234],
  [{ as: "number" }, "12,5", 12.5],
  [{ as: "number" }, "0,125", 0.125],
  [{ as: "number" }, "$1,234.50", 1234.5],
  [{ as: "number" }, "1.234,50 €", 1234.5],
  [{ as: "number" }, "(1 200)", -1200],
  [{ as: "number" }, "7.25-", -7.25],
  [{ as: "number" }, "1.5E+3", 1500],
  [{ as: "number" }, " ", null],
  [{ as: "number" }, "1,234", rejected("ambiguous_number")],
  [{ as: "number" }, "1.234 €", rejected("ambiguous_number")],
  [{ as: "number", decimal: "." }, "1,234", 1234],
  [{ as: "number", decimal: "," }, "1.234", 1234],
  ...["0x10", "NaN", "1e999", "12 kg", "1,2,3", "-", [1]].map((v) => [{ as: "number" }, v, rejected("invalid_number")]),
  [{ as: "boolean" }, " YES", true],
  [{ as: "boolean" }, 0, false],
  [{ as: "boolean" }, "maybe", rejected("invalid_boolean")],
  [{ as: "string" }, { a: [1] }, '{"a":[1]}'],
  [{ as: "email" }, "O'Neil@Exämple.test ", "o'neil@exämple.test"],
  ...["a@b", "a b@c.test", "a@b.test,c@d.test", "a..b@c.test"].map((v) => [
    { as: "email" },
    v,
    rejected("invalid_email"),
  ]),
  [{ as: "date" }, "31/01/2024", "2024-01-31"],
  [{ as: "date" }, "01.02.2024", "2024-02-01"],
  [{ as: "date" }, "Feb 29, 2024", "2024-02-29"],
  [{ as: "date", format: "MDY" }, "01/02/2024", "2024-01-02"],
  [{ as: "date", format: "excel" }, "45306", "2024-01-15"],
  ...["01/02/2024", "31/01/24", 1700000000].map((v) => [{ as: "date" }, v, rejected("ambiguous_date")]),
  ...["2023-02-29", "2024-04-31T00:00:00Z", "now", "item 1"].map((v) => [{ as: "date" }, v, rejected("invalid_date")]),
  [{ as: "datetime" }, "2024-01-15 10:00:00+02", "2024-01-15T08:00:00.000Z"],
  [{ as: "datetime" }, "2024-01-15T10:00:00.123456Z", "2024-01-15T10:00:00.123456Z"],
  [{ as: "datetime" }, "1/31/2024 12:05 AM", "2024-01-31T00:05:00.000Z"],
  [{ as: "datetime", format: "unix" }, 1700000000, "2023-11-14T22:13:20.000Z"],
  [{ as: "datetime", format: "unix" }, 1700000000000, rejected("invalid_date")],
  [{ as: "phone" }, "+44 (0)20 7946 0958", "+442079460958"],
  [{ as: "phone" }, "0033 6 12 34 56 78", "+33612345678"],
  [{ as: "phone", country: "fr" }, "06.12.34.56.78", "+33612345678"],
  [{ as: "phone" }, "06 12 34 56 78", rejected("phone_needs_country")],
  ...["+33 6", "+1 415 555 2671 x12", "none"].map((v) => [{ as: "phone" }, v, rejected("invalid_phone")]),
])("%j turns %j into %j", async (entry, value, expected) => {
  expect(await converted(entry, value)).toEqual(expected);
});

test("every integer reaches JSON with all its digits", async () => {
  const { map } = await compile({ n: { from: "n", as: "number" } });
  const exact = (n) => JSON.stringify(map({ n: String(n) })) === `{"n":${n}}`;
  fc.assert(fc.property(fc.bigInt(-(10n ** 30n), 10n ** 30n), exact), { seed: 1, numRuns: 2000 });
  expect([9007199254740993n, 10n ** 21n].every(exact)).toBe(true);
  expect(JSON.stringify(map({ n: "012345678901234567.890" }))).toBe('{"n":12345678901234567.89}');
});

test.each([
  ["date", "2024-01-16T03:00:00Z", "2024-01-15"],
  ["date", "2024-01-16", "2024-01-16"],
  ["datetime", "2024-07-01 12:00", "2024-07-01T19:00:00.000Z"],
  ["datetime", "2024-03-10 03:30", "2024-03-10T10:30:00.000Z"],
  ["datetime", "2024-11-03 01:30", "2024-11-03T08:30:00.000Z"],
  ["datetime", "2024-11-03 02:30", "2024-11-03T10:30:00.000Z"],
])("in Los Angeles the %s of %s is %s", async (as, value, expected) => {
  expect(await converted({ as }, value, { timezone: "America/Los_Angeles" })).toBe(expected);
});

test("a phone's country comes from its field, and from the fixed one only where that is blank", async () => {
  const { map, sourceFields } = await compile({ p: { from: "p", as: "phone", countryFrom: "c", country: "US" } });
  expect(sourceFields.sort()).toEqual(["c", "p"]);
  expect(map({ p: "020 7946 0958", c: "uk" }).p).toBe("+442079460958");
  expect(map({ p: "(415) 555-2671", c: null }).p).toBe("+14155552671");
  expect(map({ p: "415 555 2671", c: "Germany" }).reason).toBe("phone_needs_country:p");
});

test("the quick way to read a phone number agrees with the library in every country", () => {
  const digits = fc.stringMatching(/^\d{0,12}$/);
  let answered = 0;
  const agrees = (country, lead, kept, tail) => {
    const example = examples[country];
    const national = kept < 0 ? tail : example.slice(0, kept) + tail.padEnd(12, "5").slice(0, example.length - kept);
    const text = lead.replace("C", getCountryCallingCode(country)) + national;
    const quick = ordinaryPhone(text, country);
    if (quick === undefined) return;
    answered++;
    const phone = parsePhoneNumberFromString(text, { defaultCountry: country, extract: false });
    expect(phone?.isPossible() && phone.number, `${country} ${text}`).toBe(quick);
  };
  const leads = fc.constantFrom("", "0", "(0) ", "1-", "8 ", "00C", "C", "+C", "+C ", "+C 0", "+");
  const property = fc.property(
    fc.constantFrom(...getCountries()),
    leads,
    fc.integer({ min: -1, max: 4 }),
    digits,
    agrees,
  );
  fc.assert(property, { seed: 1, numRuns: 20_000 });
  expect(answered).toBeGreaterThan(5000);
});
