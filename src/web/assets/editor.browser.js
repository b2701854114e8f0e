// The sync editor works without this script. With it, each edit is posted at once, and the page is changed in place.

const form = document.querySelector("form.editor");

/** The buttons that were pressed since the form last changed. */
const intents = new Set();
/** Counts what the person does, so that an answer to an earlier state of the form is never shown. */
let edits = 0;
let busy = false;
let searching;

const isSame = (node, other) => node.nodeName === other.nodeName && node.id === other.id;

/** Makes `node` like `wanted` and keeps the elements that both have, so that focus and open sections stay. */
function morph(node, wanted) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.nodeValue !== wanted.nodeValue) node.nodeValue = wanted.nodeValue;
    return;
  }
  const { value, checked } = wanted;
  const isTypedIn =
    node === document.activeElement && node.matches("textarea, input:not([type=checkbox], [type=radio])");
  for (const name of node.getAttributeNames()) {
    if (name !== "open" && !wanted.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value: text } of wanted.attributes) {
    if (node.getAttribute(name) !== text) node.setAttribute(name, text);
  }
  if (!isTypedIn) morphChildren(node, wanted);
  if (!node.matches("input, select, textarea") || isTypedIn) return;
  if (node.value !== value) node.value = value;
  if (checked !== undefined) node.checked = checked;
}

function morphChildren(parent, wanted) {
  let next = parent.firstChild;
  for (const child of [...wanted.childNodes]) {
    let match = next;
    while (child.id && match && !isSame(match, child)) match = match.nextSibling;
    if (!match || !isSame(match, child)) {
      parent.insertBefore(child, next);
      continue;
    }
    while (next !== match) next = removed(next);
    morph(match, child);
    next = match.nextSibling;
  }
  while (next) next = removed(next);
}

/** Gives the node that followed. */
function removed(node) {
  const { nextSibling } = node;
  node.remove();
  return nextSibling;
}

const controls = () => [...form.querySelectorAll("select[id], input[id], textarea[id]")];

function show(wanted) {
  const [focused, known] = [document.activeElement, new Set(controls().map(({ id }) => id))];
  const hasAdded = [...intents].some((intent) => intent.startsWith("add:"));
  intents.clear();
  morphChildren(form, wanted);
  const added = hasAdded && controls().find(({ id }) => !known.has(id));
  if (added) added.focus();
  else if (focused.id && focused !== document.activeElement) document.getElementById(focused.id)?.focus();
}

/** Undefined if the answer is not the editor, as when the network is down or the session has ended. */
async function post() {
  const body = new URLSearchParams(new FormData(form));
  for (const intent of intents) body.append("intent", intent);
  const response = await fetch(form.getAttribute("action"), { method: "POST", body }).catch(() => undefined);
  const page = new DOMParser().parseFromString((await response?.text().catch(() => "")) ?? "", "text/html");
  return page.querySelector("form.editor") ?? undefined;
}

async function update() {
  edits++;
  if (busy) return;
  busy = true;
  form.classList.add("updating");
  let [sent, wanted] = [];
  while (sent !== edits) [sent, wanted] = [edits, await post()];
  if (wanted) show(wanted);
  // The buttons come back, and a press on one shows what is wrong.
  else intents.clear();
  form.classList.toggle("live", wanted !== undefined);
  form.classList.remove("updating");
  busy = false;
}

form.addEventListener("change", update);

form.addEventListener("input", ({ target }) => {
  edits++;
  clearTimeout(searching);
  if (target.type === "search") searching = setTimeout(update, 300);
});

form.addEventListener("submit", (event) => {
  if (!event.submitter?.hasAttribute("data-edits") || !form.classList.contains("live")) return;
  event.preventDefault();
  intents.add(event.submitter.value);
  update();
});

form.classList.add("live");
