// Every page works without this script. It adds local times, copy buttons and live progress.

const localTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

function enhance(root) {
  for (const time of root.querySelectorAll("time")) {
    time.title = localTime.format(new Date(time.dateTime));
    if ("exact" in time.dataset) time.textContent = time.title;
  }
  for (const button of root.querySelectorAll("[data-copy]")) button.hidden = !navigator.clipboard;
}

document.addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  await navigator.clipboard.writeText(target.previousElementSibling.textContent);
  target.textContent = "Copied";
  setTimeout(() => {
    target.textContent = "Copy";
  }, 2000);
});

// Disabling the pressed button would drop its name and value from the request, so the form is marked instead.
document.addEventListener("submit", (event) => {
  if (event.defaultPrevented || event.target.method !== "post") return;
  if (event.target.ariaBusy) event.preventDefault();
  event.target.ariaBusy = "true";
});

addEventListener("pageshow", () => {
  for (const form of document.forms) form.ariaBusy = null;
});

/** Replaces a live region with its address's answer. An empty answer means that the work has ended. */
async function follow(region) {
  const response = document.hidden ? undefined : await fetch(region.dataset.live).catch(() => undefined);
  if (response?.status === 204 || response?.redirected) return location.replace(region.dataset.then);
  if (response?.ok) {
    region.innerHTML = await response.text();
    enhance(region);
  }
  setTimeout(follow, 1000, region);
}

enhance(document);
for (const region of document.querySelectorAll("[data-live]")) setTimeout(follow, 500, region);
