import { type CountryCode, getCountries, getCountryCallingCode, Metadata } from "libphonenumber-js/min";

/** The library's numbering plan, with the accessors that its types leave out. */
interface NumberingPlan {
  possibleLengths(): number[];
  IDDPrefix(): string;
  nationalNumberPattern(): string;
  nationalPrefixForParsing(): string | undefined;
}

interface Plan {
  code: string;
  /** The lengths that every country with this calling code allows. */
  lengths: number[];
  dialsAbroad: RegExp;
  nationalPrefix: RegExp;
  allotted: RegExp;
}

const TYPED = /^\+?\(?\d[\d ().-]{3,28}\d$/;
const countriesByCode = Map.groupBy(getCountries(), (country): string => getCountryCallingCode(country));
const plans = new Map<string, Plan>();

/** `name` is a country, or a calling code for that code's main country. */
function planOf(name: string, code: string): Plan {
  const known = plans.get(name);
  if (known) return known;
  const numbering = (of: string) => {
    const metadata = new Metadata();
    metadata.selectNumberingPlan(of as CountryCode);
    return metadata.numberingPlan as unknown as NumberingPlan;
  };
  const own = numbering(name);
  const sharers = (countriesByCode.get(code) ?? []).map(numbering);
  const plan = {
    code,
    lengths: own.possibleLengths().filter((length) => sharers.every((each) => each.possibleLengths().includes(length))),
    dialsAbroad: new RegExp(`^(?:${own.IDDPrefix()}|${code})`),
    nationalPrefix: new RegExp(`^(?:${own.nationalPrefixForParsing() || "(?!)"})`),
    allotted: new RegExp(`^(?:${own.nationalNumberPattern()})$`),
  };
  plans.set(name, plan);
  return plan;
}

/**
 * What the library gives for an ordinary number, from its own data but without compiling its patterns anew for each
 * value. Undefined wherever there is anything to decide: the library then does.
 */
export function ordinaryPhone(text: string, country: CountryCode | undefined): string | undefined {
  if (!TYPED.test(text)) return undefined;
  const digits = text.replace(/\D/g, "");
  if (text.startsWith("+")) return international(digits);
  if (!country) return undefined;
  const plan = plans.get(country) ?? planOf(country, getCountryCallingCode(country));
  if (plan.dialsAbroad.test(digits)) return undefined;
  const prefix = plan.nationalPrefix.exec(digits);
  if (prefix && (prefix.some((group, index) => index > 0 && group) || plan.allotted.test(digits))) return undefined;
  const national = prefix ? digits.slice(prefix[0].length) : digits;
  return plan.lengths.includes(national.length) ? `+${plan.code}${national}` : undefined;
}

function international(digits: string): string | undefined {
  for (let length = 1; length <= 3; length++) {
    const code = digits.slice(0, length);
    if (!countriesByCode.has(code)) continue;
    const { lengths, nationalPrefix } = planOf(code, code);
    const national = digits.slice(length);
    return lengths.includes(national.length) && !nationalPrefix.test(national) ? `+${digits}` : undefined;
  }
  return undefined;
}
