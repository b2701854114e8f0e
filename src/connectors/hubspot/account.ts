import { z } from "zod";
import type { TestResult } from "../contract/connector.ts";
import { isFault } from "../contract/provider-error.ts";
import { API_VERSION, type HubspotApi, objectsPath, objectType } from "./api.ts";
import { CONSENT_PATH } from "./consent.ts";

const details = z.object({ portalId: z.number(), accountType: z.string().optional() });

/** A service key does not list its scopes, so each is tried. Write scopes cannot be tried without writing. */
export async function testAccount(api: HubspotApi): Promise<TestResult> {
  const { portalId, accountType } = await api.send(details, { path: `/account-info/${API_VERSION}/details` });
  const probes = [
    ...objectType.options.map((type) => ({
      path: `${objectsPath(type)}?limit=1`,
      lack: `crm.objects.${type}.read, so it cannot read or sync ${type}`,
    })),
    {
      path: `${CONSENT_PATH}/definitions`,
      lack: "communication_preferences.read_write, so it cannot opt anyone out, or change an opted-out contact's address",
    },
  ];
  const warnings: string[] = [];
  for (const { path, lack } of probes) {
    await api.send(z.unknown(), { path }).catch((error) => {
      if (!isFault(error, "account") || error.fault.status !== 403) throw error;
      warnings.push(`The key lacks the scope ${lack}. Add it under Settings > Integrations > Service Keys.`);
    });
  }
  const kind = accountType === "SANDBOX" || accountType === "DEVELOPER_TEST" ? ", for testing" : "";
  return { account: `Account ${portalId}${kind}`, accountId: String(portalId), warnings };
}
