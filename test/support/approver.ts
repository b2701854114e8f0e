/** Signs in to local mode as its owner, without a browser, and gives a function that approves at an `approvalUrl`. */
export async function signInApprover({ url, ownerEmail: email, ownerPassword: password }) {
  async function submit(address, fields, cookie = "") {
    const init = { method: "POST", redirect: "manual", headers: { origin: url, cookie } };
    const response = await fetch(address, { ...init, body: new URLSearchParams(fields) });
    if (response.status !== 303) throw new Error(`${address} answered ${response.status}: ${await response.text()}`);
    return response;
  }
  const { headers } = await submit(`${url}/sign-in`, { email, password });
  const cookie = headers
    .getSetCookie()
    .map((each) => each.split(";")[0])
    .join("; ");
  return async (approvalUrl) => {
    const page = await (await fetch(approvalUrl, { headers: { cookie } })).text();
    const [, digest] = /name="digest" value="([^"]+)"/.exec(page) ?? [];
    await submit(approvalUrl, { digest, decision: "approve" }, cookie);
  };
}
