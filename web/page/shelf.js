// The workbench's files, kept in this browser's IndexedDB so that a reload does not lose the review.
// The name ends in the version of what is stored: under one key, a list of { name, blob }.
const DATABASE = "policylab workbench 1";
const STORE = "files";

const settled = (request, event) =>
  new Promise((resolve, reject) => {
    request.addEventListener(event, () => resolve(request.result));
    for (const failure of ["error", "abort"]) request.addEventListener(failure, () => reject(request.error));
  });

async function store(mode) {
  const opening = indexedDB.open(DATABASE);
  opening.onupgradeneeded = () => opening.result.createObjectStore(STORE);
  return (await settled(opening, "success")).transaction(STORE, mode).objectStore(STORE);
}

// A chosen file is only a pointer to the disk, where it may change. Its bytes are copied once.
const copies = new Map();
const copyOf = async (url) => copies.get(url) ?? new Blob([await (await fetch(url)).arrayBuffer()]);

// `described` is JSON, as files.js gives it. False if storage is switched off or full.
export async function put(described) {
  try {
    const files = await Promise.all(JSON.parse(described).map(async (it) => ({ ...it, blob: await copyOf(it.url) })));
    copies.clear();
    for (const { url, blob } of files) copies.set(url, blob);
    const shelf = await store("readwrite");
    shelf.put(files.map(({ name, blob }) => ({ name, blob })), STORE);
    await settled(shelf.transaction, "complete");
    return true;
  } catch {
    await store("readwrite").then((shelf) => shelf.clear(), () => {}); // Not the files of an earlier review.
    return false;
  }
}

export async function get() {
  const files = await store("readonly").then((shelf) => settled(shelf.get(STORE), "success")).catch(() => {});
  return JSON.stringify((files ?? []).map(({ name, blob }) => ({ name, size: blob.size, url: URL.createObjectURL(blob) })));
}

// Whether two files hold the same bytes.
export async function same(first, second) {
  const [a, b] = await Promise.all([first, second].map(async (url) => new Uint8Array(await (await fetch(url)).arrayBuffer())));
  return a.length === b.length && a.every((byte, at) => byte === b[at]);
}

// One of the site's own files, as if it had been chosen.
export async function fetched(url, name) {
  const response = await fetch(url).catch(() => {});
  const blob = await (response?.ok ? response.blob().catch(() => {}) : undefined);
  return JSON.stringify(blob ? [{ name, size: blob.size, url: URL.createObjectURL(blob) }] : []);
}
