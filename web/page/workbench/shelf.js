// The workbench's files, kept in this browser's IndexedDB so that a reload does not lose the review.
// The name ends in the version of what is stored: under the site's path, a list of { name, blob }.
import { scope } from "./storage.js";

const DATABASE = "policylab workbench 1";
const STORE = "files";
const UNSCOPED = "files"; // The key at first. It is read until this site has stored its own.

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

async function write(files) {
  const shelf = await store("readwrite");
  shelf.put(files, scope);
  shelf.delete(UNSCOPED);
  await settled(shelf.transaction, "complete");
}

const read = (key) => store("readonly").then((shelf) => settled(shelf.get(key), "success")).catch(() => {});

let held; // By address. A worker that starts again gets these, even where storage is off.
let turn = Promise.resolve();
const inTurn = (work) => (turn = turn.then(work));

const hold = (files) => (held = new Map(files.map((file) => [file.url, file])));

// A chosen file is only a pointer to the disk, where it may change. Its bytes are copied once.
async function copy({ name, url }) {
  return { name, url, blob: held?.get(url)?.blob ?? new Blob([await (await fetch(url)).arrayBuffer()]) };
}

// `described` is JSON: each file's name and blob: address. False if storage is switched off or full.
export const put = (described) =>
  inTurn(async () => {
    try {
      const files = await Promise.all(JSON.parse(described).map(copy));
      const earlier = [...(held?.keys() ?? [])];
      hold(files);
      for (const url of earlier) if (!held.has(url)) URL.revokeObjectURL(url);
      await write(files.map(({ name, blob }) => ({ name, blob })));
      return true;
    } catch {
      await write([]).catch(() => {}); // Not the files of an earlier review.
      return described === "[]";
    }
  });

const addressed = (file) => ({ ...file, url: URL.createObjectURL(file.blob) });
const describe = (files) => JSON.stringify(files.map(({ name, blob, url }) => ({ name, size: blob.size, url })));

export const get = () =>
  inTurn(async () => {
    if (!held) hold(((await read(scope)) ?? (await read(UNSCOPED)) ?? []).map(addressed));
    return describe([...held.values()]);
  });

// One of the site's own files, as if it had been chosen.
export async function fetched(url, name) {
  const blob = await fetch(url).then((response) => response.ok && response.blob()).catch(() => {});
  return describe(blob ? [addressed({ name, blob })] : []);
}
