/** Stripe's own exponents, which differ from ISO 4217 for ISK, UGX, HUF and others. https://docs.stripe.com/currencies */
const NO_DECIMALS = new Set("bif clp djf gnf jpy kmf krw mga pyg rwf vnd vuv xaf xof xpf".split(" "));
const THREE_DECIMALS = new Set("bhd jod kwd omr tnd".split(" "));

function decimalsOf(currency: string): number {
  return NO_DECIMALS.has(currency) ? 0 : THREE_DECIMALS.has(currency) ? 3 : 2;
}

/** `currency` is in lower case, as Stripe writes it. */
export function majorUnits(minor: number | null | undefined, currency: string | null | undefined): number | null {
  return minor == null || !currency ? null : minor / 10 ** decimalsOf(currency);
}

/** "12.50 EUR" */
export function moneyText(minor: number, currency: string): string {
  return `${majorUnits(minor, currency)?.toFixed(decimalsOf(currency))} ${currency.toUpperCase()}`;
}
