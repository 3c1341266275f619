// The service worker. It keeps what has been downloaded, so that a second visit needs no network.
// The build puts above this: BUILD, its name; FILES, the size and SHA-256 of each hashed file; and
// PAGES, the title of each page and the files that it needs to start.
//
// A file is kept under its hash, once it is seen to have that hash. So a new build drops exactly
// what it changed. A page is kept under its name, and counts only while it is of this build.
// Two copies of the site on one host have two scopes, and so two caches.
const CACHE = `policylab 2 ${registration.scope}`;
const EARLIER_CACHE = `policylab ${registration.scope}`;
const PAGE_SECONDS = 3; // How long a host may take over a page that is kept.
const TYPES = { js: "text/javascript", mjs: "text/javascript", wasm: "application/wasm", svg: "image/svg+xml" };
// Writing the files to disk would slow Python's start. It waits this long, or until the next visit.
const HOLD_SECONDS = 4;
const arriving = new Map(); // Each download, from its start until it is written.
const unfinished = new Set();
let [held, storing, keeping] = Array(3).fill(Promise.resolve());
let release = () => {};

const after = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
const pathOf = (url) => url.slice(registration.scope.length).replace(/[?#].*/, "");
const keyOf = (path) => `sha256/${FILES[path][1]}`;
const kept = (key, cacheName = CACHE) => caches.match(key, { cacheName, ignoreVary: true }).catch(() => {});
// A full disk costs only the offline copy.
const keep = (key, response) => caches.open(CACHE).then((cache) => cache.put(key, response)).catch(() => {});
const typed = (body, type, status = 200) => new Response(body, { status, headers: { "Content-Type": type } });
const asFile = (body, path) => typed(body, TYPES[path.split(".").pop()] ?? "application/octet-stream");
const asPage = (html, status) => typed(html, "text/html; charset=utf-8", status);
const buildOf = (html) => html.match(/<meta name="?policylab-build"? content="?(\w+)/)?.[1];

addEventListener("install", (event) => event.waitUntil(renewKeptPages().then(() => skipWaiting())));

addEventListener("activate", (event) => event.waitUntil(Promise.all([clients.claim(), dropOtherBuilds()])));

addEventListener("fetch", (event) => {
  const { url, method, mode } = event.request;
  if (method !== "GET" || !url.startsWith(registration.scope)) return;
  const path = pathOf(url);
  const page = `${path.replace(/\.html$/, "") || "index"}.html`; // Some hosts strip the ending.
  if (Object.hasOwn(FILES, path)) event.respondWith(keptOrFetched(event, path));
  else if (PAGES[path.match(/^needs\/(.*)/)?.[1]]) event.respondWith(progress(event, path.slice(6)));
  else if (mode === "navigate" && page in PAGES) event.respondWith(fetchedOrKept(url, page));
});

// All that works offline is fetched anew before this build takes over. If a download or a write
// fails, so does the installation: the earlier build stays in charge, and the next visit tries again.
async function renewKeptPages() {
  const renewed = new Map();
  for (const page of Object.keys(PAGES)) {
    const wasKept = (await kept(page)) || (await kept(page, EARLIER_CACHE));
    if (wasKept && !(await keptPage(page))) renewed.set(page, await fetchNeeds(page).then(() => fetchPage(page)));
  }
  // Last, since each takes the place of the earlier build's.
  for (const [page, html] of renewed) await keep(page, asPage(html));
}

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
        out.enqueue(piece);
        begun(response);
      };
      const broke = (error) => (failed(error), out.error(error));
      download(path, passOn).then(() => (out.close(), begun(response))).catch(broke);
      event.waitUntil(storing);
    });
  } catch (error) {
    return new Response(null, { status: 502, headers: { "X-Failure": error.message } });
  }
}

// `passOn` throws once its page is gone. That ends only a download which a reload has given up:
// for any other, the new page may be waiting.
function download(path, passOn) {
  const tell = (piece) => {
    try {
      passOn(piece);
    } catch (error) {
      if (arriving.get(path) !== checked) throw error;
    }
  };
  const checked = fetchChecked(path, tell).finally(() => unfinished.delete(checked));
  arriving.set(path, checked);
  unfinished.add(checked);
  const stored = checked
    .then((bytes) => held.then(() => keep(keyOf(path), asFile(bytes, path))), () => {})
    .then(() => arriving.get(path) === checked && arriving.delete(path));
  storing = storing.then(() => stored);
  return checked;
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
  release();
  // A reload does not wait for what stalled before it.
  for (const [path, download] of arriving) if (unfinished.has(download)) arriving.delete(path);
  if (unfinished.size) storing = Promise.resolve();
  const copy = keptPage(page).then((html) => html ?? Promise.race([keeping, after(STALL_SECONDS)]).then(() => keptPage(page)));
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

// Fetches what a page needs, while its workers take what they want of it. The answer is lines: the
// bytes that have come since the last line, and perhaps at the end what went wrong.
function progress(event, page) {
  let out;
  const body = new ReadableStream({ start: (controller) => (out = controller) });
  const say = (line) => out.enqueue(new TextEncoder().encode(`${line}\n`));
  let [unsaid, due] = [0, 0];
  const count = (bytes) => {
    unsaid += bytes;
    if (Date.now() < due) return;
    say(unsaid);
    [unsaid, due] = [0, Date.now() + 200];
  };
  if (PAGES[page].needs.length) held = Promise.race([after(HOLD_SECONDS), new Promise((resolve) => (release = resolve))]);
  const fetched = fetchNeeds(page, count);
  fetched.catch((error) => say(error.message)).then(() => out.close()).catch(() => {});
  event.waitUntil(fetched.then(() => (keeping = keepPage(page).catch(() => {})), () => storing));
  return typed(body, "text/plain");
}

function fetchNeeds(page, count = () => {}) {
  const one = async (path) => {
    const copy = !arriving.has(path) && (await kept(keyOf(path)));
    if (!copy && !arriving.has(path)) return download(path, (piece) => count(piece.length));
    await arriving.get(path);
    count(FILES[path][0]);
  };
  return Promise.all(PAGES[page].needs.map((path) => one(path).catch(naming(path))));
}

// A page is kept after its files, so one that is kept can start.
async function fetchPage(page) {
  const [html] = await Promise.all([whole(page, "no-cache").then((blob) => blob.text()), storing]);
  const files = await Promise.all(PAGES[page].needs.map((path) => kept(keyOf(path))));
  if (buildOf(html) !== BUILD || !files.every(Boolean)) throw new Error(`${page} could not be kept whole`);
  return html;
}

async function keepPage(page) {
  if (!(await keptPage(page))) await keep(page, asPage(await fetchPage(page)));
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
