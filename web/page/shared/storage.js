// What the browser keeps. Two copies of the site on one host share an origin, so each key has the
// site's path in it. Storage can be switched off or full: the page then just does not remember.
export const scope = new URL("../", import.meta.url).pathname;
const OWN = `policylab ${scope} `;
// Keys had no path at first. One of those is read until this site has a value of its own for it.
const UNSCOPED = /^policylab (?!\/)/;
const LOCAL = "localStorage";
export const SESSION = "sessionStorage";

export function recall(key, area = LOCAL) {
  try {
    return window[area].getItem(OWN + key) ?? window[area].getItem(`policylab ${key}`) ?? "";
  } catch {
    return "";
  }
}

// False if it could not be stored. What was there before then stays.
export function remember(key, text, area = LOCAL) {
  try {
    window[area].setItem(OWN + key, text);
    window[area].removeItem(`policylab ${key}`);
    return true;
  } catch {
    return false;
  }
}

function entries(area, wanted) {
  try {
    const keys = Object.keys(window[area]).filter((key) => key.startsWith(OWN) || UNSCOPED.test(key));
    const names = keys.map((key) => key.replace(key.startsWith(OWN) ? OWN : UNSCOPED, ""));
    return names.filter((name) => wanted.test(name)).map((name) => [name, recall(name, area)]);
  } catch {
    return [];
  }
}

// A blob: address for `App.open`, with all whose key matches. Empty if there is nothing.
export function snapshot(pattern) {
  const [stored, kept] = [LOCAL, SESSION].map((area) => entries(area, new RegExp(pattern)));
  const held = { stored: Object.fromEntries(stored), kept: Object.fromEntries(kept) };
  return stored.length + kept.length ? URL.createObjectURL(new Blob([JSON.stringify(held)])) : "";
}

// Hears each key that another tab of this site stores.
export function onChange(receive) {
  addEventListener("storage", ({ key }) => key?.startsWith(OWN) && receive(key.slice(OWN.length)));
}
