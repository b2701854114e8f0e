import { isSupportedCountry, parsePhoneNumberFromString } from "libphonenumber-js/min";
import type { DataRecord } from "../../records/values.ts";
import { invalid } from "./entry.ts";
import { ordinaryPhone } from "./phone-plans.ts";
import type { Refuse } from "./rejection.ts";

/**
 * Gives E.164. A number must have a length that its country uses. Whether its range is allotted is not checked, since
 * that changes faster than a deployment does.
 */
export function toPhone(
  fixedCountry: string | undefined,
  countryOf: ((record: DataRecord) => unknown) | undefined,
  path: string,
  refuse: Refuse,
): (value: unknown, record: DataRecord) => unknown {
  const fallback = countryCode(fixedCountry);
  if (fixedCountry !== undefined && !fallback) {
    const next = "Use two letters, such as FR or US. To take the country from a field, use countryFrom.";
    throw invalid(`${path}.country`, `"${fixedCountry}" is not a country's code.`, next);
  }
  return (value, record) => {
    if (typeof value !== "string" && typeof value !== "number") return refuse("invalid_phone");
    const text = String(value).trim();
    if (text === "") return null;
    if (text.startsWith("+")) return parse(text) ?? refuse("invalid_phone");
    const stated = countryOf?.(record);
    const country = stated == null || stated === "" ? fallback : countryCode(stated);
    if (country) return parse(text, country) ?? refuse("invalid_phone");
    if (text.startsWith("00")) return parse(`+${text.slice(2)}`) ?? refuse("invalid_phone");
    return refuse(/\d/.test(text) ? "phone_needs_country" : "invalid_phone");
  };
}

function countryCode(value: unknown) {
  const given = String(value).trim().toUpperCase();
  const code = given === "UK" ? "GB" : given;
  return isSupportedCountry(code) ? code : undefined;
}

function parse(text: string, defaultCountry?: ReturnType<typeof countryCode>): string | undefined {
  const ordinary = ordinaryPhone(text, defaultCountry);
  if (ordinary) return ordinary;
  const phone = parsePhoneNumberFromString(text, { defaultCountry, extract: false });
  return phone?.isPossible() && !phone.ext ? phone.number : undefined;
}
