import { createCsvSimulator } from "../../../../simulators/csv/simulator.ts";
import { csv } from "../../../../src/connectors/csv/connector.ts";
import { openTestConnection } from "../../../support/client.ts";
import { scanPass } from "../../../support/passes.ts";

export const selection = { key: "id", where: [], fields: ["id"] };

/** A host of `file`, and a way to open any number of clients of it. */
export function hosting(file, config) {
  const host = Object.assign(createCsvSimulator(), { file });
  const url = `http://127.0.0.1:4000/customers.csv?token=${host.apiKey}`;
  async function open() {
    const opened = openTestConnection(csv, { url, ...config }, host.fetch);
    return { opened, ...(await opened.stream("rows")) };
  }
  const records = async (fields = ["id"]) => (await scanPass((await open()).source, { ...selection, fields })).records;
  return { host, open, records };
}
