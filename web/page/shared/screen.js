// The page's half of web/worker/core/screen.py. Here, so that no text is copied through MicroPython.
import { remember, SESSION } from "./storage.js";

// `beingChanged` has the ids of controls whose newest value the worker has not yet seen. Gives
// whether all that was to be stored has been.
export function apply({ set = [], html = {}, stored = {}, kept = {} }, beingChanged) {
  const spared = beingChanged.split(" ").filter(Boolean);
  const active = document.activeElement;
  const holders = [];
  for (let at = active; (at = at?.closest("[id]")); at = at.parentElement) holders.push(at.id);
  for (const [id, property, value] of [...set, ...Object.entries(html).map(([id, text]) => [id, "innerHTML", text])]) {
    const element = document.getElementById(id);
    const entered = property === "value" || property === "checked";
    if (entered && (spared.includes(id) || element[property] === value)) continue;
    if (property === "patch") patch(element, Object.assign(document.createElement("template"), { innerHTML: value }).content, spared);
    else if (property.includes("-")) element.setAttribute(property, value);
    else element[property] = value;
  }
  // The keyboard stays with a control that was drawn anew, or with the part that held it.
  if (active && !active.isConnected) holders.map((id) => document.getElementById(id)).find(Boolean)?.focus({ preventScroll: true });
  const written = Object.entries(stored).map(([key, text]) => remember(key, text));
  return [...written, ...Object.entries(kept).map(([key, text]) => remember(key, text, SESSION))].every(Boolean);
}

// Makes what is inside `present` like `wanted`, and leaves alone what is the same. So the focus, open
// folds, and text that is still being typed all stay. Elements are told apart by tag, id and order.
function patch(present, wanted, spared) {
  const kind = (node) => `${node.nodeName} ${node.id ?? ""}`;
  let at = present.firstChild;
  for (const node of [...wanted.childNodes]) {
    let same = at;
    while (node.id && same && kind(same) !== kind(node)) same = same.nextSibling;
    if (!same || kind(same) !== kind(node)) {
      present.insertBefore(node, at);
      continue;
    }
    while (at !== same) [at] = [at.nextSibling, at.remove()];
    at = same.nextSibling;
    if (node.nodeType === Node.ELEMENT_NODE) patchElement(same, node, spared);
    else if (same.data !== node.data) same.data = node.data;
  }
  while (at) [at] = [at.nextSibling, at.remove()];
}

function patchElement(present, wanted, spared) {
  const typing = present === document.activeElement && present.defaultValue !== undefined && present.value !== present.defaultValue;
  const entry = ["checkbox", "radio"].includes(wanted.type) ? "checked" : "value";
  const entered = wanted[entry];
  for (const name of present.getAttributeNames()) if (name !== "open" && !wanted.hasAttribute(name)) present.removeAttribute(name);
  for (const { name, value } of wanted.attributes) if (present.getAttribute(name) !== value) present.setAttribute(name, value);
  patch(present, wanted, spared);
  const control = present.matches("input:not([type=file]), textarea, select");
  if (control && !typing && !spared.includes(present.id) && present[entry] !== entered) present[entry] = entered;
}

// The ids of the controls that no longer hold what the page came with.
export function changed(selector) {
  const differs = (control) => {
    if (["checkbox", "radio"].includes(control.type)) return control.checked !== control.defaultChecked;
    const first = [...(control.options ?? [])].find((option) => option.defaultSelected) ?? control.options?.[0];
    return control.options ? first && !first.selected : control.value !== control.defaultValue;
  };
  return [...document.querySelectorAll(selector)].filter(differs).map((control) => control.id).join(" ");
}

// The first of these that can take the focus, with the folds around it opened.
export function focus(ids) {
  for (const target of ids.map((id) => document.getElementById(id)).filter(Boolean)) {
    const from = target.matches("summary") ? target.parentElement : target;
    for (let fold = from; (fold = fold.parentElement?.closest("details")); ) fold.open = true;
    target.focus();
    if (document.activeElement === target) return;
  }
}
