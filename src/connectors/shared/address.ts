import ipaddr from "ipaddr.js";
import { OperationError } from "../../errors.ts";

const PRIVATE_NAME = /(^|\.)(localhost|local|internal|localdomain|home\.arpa)$/;

/** Public IPv6 is all within 2000::/3. The library calls some addresses outside it unicast, such as ::127.0.0.1. */
function isPublicIp(host: string): boolean {
  const address = ipaddr.process(host);
  return address.range() === "unicast" && (address.kind() === "ipv4" || address.match(ipaddr.parse("2000::"), 3));
}

/** `hostname` is as `URL` spells it. */
export function isPublicHost(hostname: string): boolean {
  const host = hostname.replace(/^\[|\]$|\.+$/g, "").toLowerCase();
  return ipaddr.isValid(host) ? isPublicIp(host) : host.includes(".") && !PRIVATE_NAME.test(host);
}

/** Refuses a host that is not on the public internet. */
export function requirePublicHost(hostname: string): void {
  if (!isPublicHost(hostname)) {
    throw new OperationError(
      "invalid_input",
      `${hostname} is not a public address.`,
      "Use one that the internet can reach.",
    );
  }
}

/** Addresses are HTTPS and public, except in local mode. */
export function requireSafeUrl(url: URL, local: boolean): void {
  if (url.protocol !== "https:" && !(local && url.protocol === "http:")) {
    throw new OperationError("invalid_input", `The address of ${url.host} is not HTTPS.`, "Use an https:// address.");
  }
  if (!local) requirePublicHost(url.hostname);
}
