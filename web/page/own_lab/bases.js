// For web/worker/own_lab/shelf.py. The database's name has the version of what it holds, and the
// site's path: by name, { bytes, used }. Only those last used are kept.
const DATABASE = `policylab bases 1 ${new URL("../", import.meta.url).pathname}`;
const MOST = 8;
export let failed = false;

const result = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = request.oncomplete = () => resolve(request.result);
    request.onerror = request.onabort = () => reject(request.error);
  });

let database;
async function bases() {
  database ??= result(
    Object.assign(indexedDB.open(DATABASE), {
      onupgradeneeded: ({ target }) => target.result.createObjectStore("bases").createIndex("used", "used"),
    }),
  );
  return (await database).transaction("bases", "readwrite").objectStore("bases");
}

export async function put(name, bytes) {
  try {
    const store = await bases();
    store.put({ bytes, used: Date.now() }, name);
    for (const old of (await result(store.index("used").getAllKeys())).slice(0, -MOST)) store.delete(old);
    await result(store.transaction);
    failed = false;
  } catch {
    failed = true;
  }
}

export async function get(name) {
  const found = await bases().then((store) => result(store.get(name))).catch(() => {});
  if (found) put(name, found.bytes);
  return found?.bytes ?? new Uint8Array();
}
