// The service worker. It keeps what has been downloaded, so that a second visit needs no network.
// The build puts above this: BUILD, its name; FILES, the size and SHA-256 of each hashed file; and
// PAGES, the title of each page and the files that it needs to start.
//
// A file is kept under its hash, once it is seen to have that hash. So a new build drops exactly
// what it changed. A page is kept under its name, and counts only while it is of this build.
const CACHE = `policylab 2 ${registration.scope}`;
const EARLIER_CACHE = `policylab ${registration.scope}`;
const PAGE_SECONDS = 3; // How long a host may take over a page that is kept.
const TYPES = { js: "text/javascript", mjs: "text/javascript", wasm: "application/wasm", svg: "image/svg+xml" };
const arriving = new Map();

const pathOf = (url) => url.slice(registration.scope.length).replace(/[?#].*/, "");
const keyOf = (path) => `sha256/${FILES[path][1]}`;
const kept = (key) => caches.match(key, { cacheName: CACHE }).catch(() => {});
// A full disk costs only the offline copy.
const keep = (key, response) => caches.open(CACHE).then((cache) => cache.put(key, response)).catch(() => {});
const typed = (body, type, status = 200) => new Response(body, { status, headers: { "Content-Type": type } });
const asFile = (body, path) => typed(body, TYPES[path.split(".").pop()] ?? "application/octet-stream");
const asPage = (html, status) => typed(html, "text/html; charset=utf-8", status);
const buildOf = (html) => html.match(/<meta name="?policylab-build"? content="?(\w+)/)?.[1];

addEventListener("install", (event) => event.waitUntil(skipWaiting()));

addEventListener("activate", (event) => event.waitUntil(Promise.all([clients.claim(), dropOtherBuilds()])));

addEventListener("fetch", (event) => {
  const { url, method, mode } = event.request;
  if (method !== "GET" || !url.startsWith(registration.scope)) return;
  const path = pathOf(url);
  const page = `${path.replace(/\.html$/, "") || "index"}.html`; // Some hosts strip the ending.
  if (Object.hasOwn(FILES, path)) event.respondWith(keptOrFetched(event, path));
  else if (mode === "navigate" && page in PAGES) event.respondWith(fetchedOrKept(url, page));
});

// A page says when it has its files. The pages that were kept of an earlier build are renewed too.
addEventListener("message", (event) => event.waitUntil(keepPages(event.data)));

async function dropOtherBuilds() {
  await caches.delete(EARLIER_CACHE);
  const wanted = new Set([...Object.keys(FILES).map(keyOf), ...Object.keys(PAGES)]);
  const cache = await caches.open(CACHE);
  for (const request of await cache.keys()) if (!wanted.has(pathOf(request.url))) await cache.delete(request);
}

// A page and its workers may ask for one file at once. The first gets it as it arrives, to show
// progress, and a stream that breaks if the file is wrong. The others get it once it is checked.
async function keptOrFetched(event, path) {
  const copy = !arriving.has(path) && (await kept(keyOf(path)));
  if (copy) return copy;
  try {
    if (arriving.has(path)) return asFile(await arriving.get(path), path);
    return await new Promise((begun, failed) => {
      let out;
      const body = new ReadableStream({ start: (controller) => (out = controller) });
      const response = asFile(body, path);
      const passOn = (piece) => {
        out.enqueue(piece); // It throws once the page is gone, and that ends the download.
        begun(response);
      };
      const broke = (error) => (failed(error), out.error(error));
      const { checked, stored } = download(path, passOn);
      checked.then(() => (out.close(), begun(response))).catch(broke);
      event.waitUntil(stored);
    });
  } catch (error) {
    return new Response(null, { status: 502, headers: { "X-Failure": error.message } });
  }
}

function download(path, passOn = () => {}) {
  const checked = fetchChecked(path, passOn);
  arriving.set(path, checked);
  const stored = checked
    .then((bytes) => keep(keyOf(path), asFile(bytes, path)), () => {})
    .then(() => arriving.get(path) === checked && arriving.delete(path));
  return { checked, stored };
}

// Past the browser's own cache, which would keep a wrong answer.
async function fetchChecked(path, passOn) {
  const [size, sha256] = FILES[path];
  const bytes = new Uint8Array(size);
  let filled = 0;
  for await (const piece of pieces(path, "no-store")) {
    if (filled + piece.length > size) throw new Error("it is not the right file");
    bytes.set(piece, filled);
    filled += piece.length;
    passOn(piece);
  }
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
  const found = Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("");
  if (filled !== size || found !== sha256) throw new Error("it is not the right file");
  return bytes;
}

async function keptPage(page) {
  const html = await (await kept(page))?.text();
  return html && buildOf(html) === BUILD ? html : undefined;
}

// The host is always asked, so that a new build is seen. A redirect or a refusal is its to give.
async function fetchedOrKept(url, page) {
  arriving.clear(); // A reload does not wait for what stalled before it.
  const copy = keptPage(page);
  const stop = new AbortController();
  copy.then((html) => setTimeout(() => stop.abort(), 1000 * (html ? PAGE_SECONDS : STALL_SECONDS)));
  try {
    const response = await fetch(url, { cache: "no-cache", redirect: "manual", signal: stop.signal });
    if (response.type === "opaqueredirect") return response;
    const body = await response.blob();
    const usable = response.ok ? buildOf(await body.text()) : response.status < 500;
    return usable || !(await copy) ? new Response(body, response) : asPage(await copy);
  } catch {
    return (await copy) ? asPage(await copy) : notKept();
  }
}

async function keepPages(opened) {
  await keepPage(opened);
  for (const page in PAGES) if (await kept(page)) await keepPage(page);
}

// Its files first: a page that is kept can start.
async function keepPage(page) {
  if (!(page in PAGES) || (await keptPage(page))) return;
  try {
    for (const path of PAGES[page].needs) {
      if (arriving.has(path)) await arriving.get(path);
      else if (!(await kept(keyOf(path)))) {
        const { checked, stored } = download(path);
        await Promise.all([checked, stored]);
      }
    }
    const html = await (await whole(page, "no-cache")).text();
    if (buildOf(html) === BUILD) await keep(page, asPage(html));
  } catch {} // The next visit tries again.
}

async function notKept() {
  let links = "";
  for (const [page, { title }] of Object.entries(PAGES)) {
    if (await keptPage(page)) links += `<li><a href="${page}">${title}</a></li>`;
  }
  return asPage(
    `<!doctype html><html lang="en"><meta name="viewport" content="width=device-width, initial-scale=1">
    <meta name="color-scheme" content="light dark"><title>policylab: not available offline</title>
    <main style="font: 1.1rem/1.6 system-ui, sans-serif; max-width: 36rem; margin: 3rem auto; padding: 0 1rem">
    <h1>This page is not kept here yet</h1>
    <p>The site cannot be reached. Open this page once while connected, and it will work offline. <a href="">Try again</a></p>
    ${links && `<p>These pages work now:</p><ul>${links}</ul>`}</main>`,
    503,
  );
}
