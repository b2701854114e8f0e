// Runs the two passkey ceremonies. The buttons stay hidden in a browser that cannot.

async function ask(path, body) {
  const post = body && { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`/auth/passkey/${path}`, post);
  const answer = await response.json().catch(() => ({}));
  if (response.ok && !response.redirected) return answer;
  throw new Error([answer.error?.message ?? "Your session has ended.", answer.error?.next].join(" "));
}

const ceremonies = {
  async "sign-in"() {
    const options = PublicKeyCredential.parseRequestOptionsFromJSON(await ask("generate-authenticate-options"));
    const credential = await navigator.credentials.get({ publicKey: { ...options, userVerification: "required" } });
    await ask("verify-authentication", { response: credential.toJSON() });
  },
  async add() {
    const publicKey = PublicKeyCredential.parseCreationOptionsFromJSON(await ask("generate-register-options"));
    const credential = await navigator.credentials.create({ publicKey });
    await ask("verify-registration", { response: credential.toJSON() });
  },
};

for (const region of document.querySelectorAll("[data-passkey]")) {
  const message = region.querySelector("[role=alert]");
  region.hidden = !globalThis.PublicKeyCredential?.parseRequestOptionsFromJSON;
  region.querySelector("button").addEventListener("click", async () => {
    message.textContent = "";
    try {
      await ceremonies[region.dataset.passkey]();
      location.assign(region.dataset.next);
    } catch (error) {
      message.textContent = error.name === "NotAllowedError" ? "No passkey was used." : error.message;
    }
  });
}
