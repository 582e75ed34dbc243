// Views are plain descriptions of elements. Patching them in place keeps focus and pointer capture, and
// because text only ever becomes a text node, nothing that a user names can turn into markup.

const SVG = "http://www.w3.org/2000/svg";
const MOST_KEPT = 200;
const drawn = new WeakMap();

/** Describes an element. Children that are null or false keep their place, so their siblings stay put. */
export function h(tag, attributes, ...children) {
  return { tag, attributes: attributes ?? {}, children: flattenInto([], children) };
}

// Array.flat takes several times as long, and this runs for every element of every redraw.
function flattenInto(flat, nested) {
  for (const item of nested) {
    if (Array.isArray(item)) flattenInto(flat, item);
    else flat.push(item);
  }
  return flat;
}

/** `patch` skips a description that it has drawn before, so what seldom changes is described once. */
export function steady(describe) {
  const kept = new Map();
  const plain = (input) => (typeof input === "function" ? { ...input } : input); // a scale, by its ends
  return (...inputs) => {
    const key = JSON.stringify(inputs.map(plain));
    if (kept.size > MOST_KEPT) kept.clear();
    if (!kept.has(key)) kept.set(key, describe(...inputs));
    return kept.get(key);
  };
}

export const byId = (id) => document.getElementById(id);

export function saveAs(blob, name) {
  const address = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), 10_000);
}

/** Makes the children of `parent` match the descriptions. */
export function patch(parent, descriptions) {
  let node = parent.firstChild;
  for (const description of descriptions) {
    const next = node?.nextSibling;
    if (description?.tag) patchElement(parent, node, description);
    else patchText(parent, node, description === false ? "" : String(description ?? ""));
    node = next;
  }
  for (let next; node; node = next) {
    next = node.nextSibling;
    node.remove();
  }
}

function place(parent, old, node) {
  if (old) old.replaceWith(node);
  else parent.append(node);
  return node;
}

function patchText(parent, node, text) {
  if (node?.nodeType !== Node.TEXT_NODE) place(parent, node, new Text(text));
  else if (node.data !== text) node.data = text;
}

function patchElement(parent, node, description) {
  const { tag, attributes, children } = description;
  let before = node && drawn.get(node);
  if (before === description) return;
  if (before?.tag !== tag || before.attributes.key !== attributes.key) {
    const space = tag === "svg" ? SVG : parent.namespaceURI;
    node = place(parent, node, document.createElementNS(space, tag));
    before = { attributes: {} };
  }
  drawn.set(node, description);
  patch(node, children);
  for (const name in before.attributes) if (!(name in attributes)) assign(node, name, null);
  for (const name in attributes) {
    // A refused choice has changed the control but not its description.
    const userMayHaveChanged = name === "checked" || (name === "value" && tag === "select");
    if (attributes[name] !== before.attributes[name] || userMayHaveChanged)
      assign(node, name, attributes[name]);
  }
}

function assign(node, name, value) {
  if (name === "key") return;
  if (name === "value" && node.tagName !== "PROGRESS") {
    const beingTyped = node === document.activeElement && node.value !== "" && value !== "";
    if (!beingTyped || Number(node.value) !== Number(value)) node.value = value ?? "";
  } else if (name.startsWith("on") || name === "checked") node[name] = value;
  else if (value === null || value === undefined || value === false) node.removeAttribute(name);
  else node.setAttribute(name, value === true ? "" : value);
}
