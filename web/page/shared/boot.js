// What has to work before any Python does: the download with its progress, and the notice that
// says what went wrong. The build puts SITE, which lists this page's files, above this line.
const BUILD = document.querySelector("meta[name=policylab-build]").content;
const TAKEOVER_SECONDS = 15;
// Of the progress bar. It then stands still: an animated one takes half a core from Python's start.
const DOWNLOAD_SHARE = 0.85;
const RELOADED = performance.getEntriesByType("navigation")[0]?.type === "reload";
const byId = (id) => document.getElementById(id);
const address = (path) => new URL(path, document.baseURI).href;
const never = () => new Promise(() => {});
const app = address(`${SITE.app}/`);

function fail(message, retry = () => location.reload()) {
  byId("failure-text").textContent = message;
  byId("retry").onclick = () => {
    byId("failure").hidden = true;
    retry();
  };
  byId("failure").hidden = false;
  byId("progress").hidden = true;
  byId("status").textContent = "Stopped.";
}

// True once this build's service worker answers for the page. Plain HTTP allows none.
function takeOver() {
  const workers = navigator.serviceWorker;
  const script = address(`sw.js?${BUILD}`);
  const inCharge = () => workers?.controller?.scriptURL === script;
  if (!workers || inCharge()) return inCharge();
  return new Promise((resolve) => {
    workers.addEventListener("controllerchange", () => inCharge() && resolve(true));
    // After a forced reload it is active already, and leaves the page alone.
    workers.register(script).then((it) => {
      const next = it?.installing ?? it?.waiting;
      if (!next) return resolve(inCharge());
      // One whose download fails is dropped, and the old one stays.
      next.addEventListener("statechange", () => next.state === "redundant" && !it.installing && resolve(inCharge()));
    }, () => resolve(false));
    setTimeout(resolve, 1000 * TAKEOVER_SECONDS, false);
  });
}

// With no service worker, the browser's own cache may have given an old build's page.
async function reloadIfOld() {
  if (!RELOADED && (await replaced(app))) location.reload();
}

function advance(bytes) {
  if (SITE.main) byId("progress").value += (DOWNLOAD_SHARE * bytes) / Object.values(SITE.sizes).reduce((a, b) => a + b);
}

// The service worker fetches, checks and keeps this page and its files, and tells how it goes.
async function downloadChecked() {
  let text = "";
  for await (const piece of pieces(`needs/${SITE.page}`, "no-store", 2 * STALL_SECONDS)) {
    const lines = (text + new TextDecoder().decode(piece)).split("\n");
    text = lines.pop();
    for (const line of lines) {
      if (isNaN(line)) throw new Error(line);
      advance(+line);
    }
  }
}

// Without one, the files go into the browser's cache, and only their sizes can be checked. A reload
// goes past that cache, where a wrong answer may lie.
function downloadPlainly() {
  const one = async (path, size) => {
    for await (const piece of pieces(path, RELOADED ? "reload" : "default")) {
      size -= piece.length;
      advance(piece.length);
    }
    if (size) throw new Error("it is not the right file");
  };
  return Promise.all(Object.entries(SITE.sizes).map(([path, size]) => one(path, size).catch(naming(path))));
}

// The first worker starts at once, beside the downloads. The page's own Python runs after them.
async function startPython(downloaded) {
  const config = Object.assign(document.createElement("py-config"), { hidden: true });
  config.textContent = JSON.stringify({ plugins: SITE.plugins });
  document.head.append(config);
  const pyscript = import(address(`${SITE.runtime}/pyscript/core.js`)).then((module) => {
    module.hooks.main.onReady.add(async ({ interpreter }) => {
      const [scripts] = await everything.catch(never);
      for (const [name, text] of Object.entries(scripts)) {
        interpreter.FS.mkdirTree(`${interpreter.FS.cwd()}/${name.replace(/[^/]*$/, "")}`);
        interpreter.FS.writeFile(name, text);
      }
    });
    return module;
  });
  const modules = ["workers", "files", "storage", "screen"].map((name) => import(`${app}${name}.js`));
  const lab = Promise.all([pyscript, ...modules]).then(([{ PyWorker }, { connector }, files, storage, screen]) => {
    const crashed = async (reason) => ((await replaced(app)) ? UPDATED : reason);
    const connect = connector({ ...SITE, app, PyWorker, downloaded, crashed });
    window.lab = { name: SITE.name, app, fail, connect, files: { ...files }, storage: { ...storage }, screen: { ...screen } };
  });
  const everything = Promise.all([fetch(`${app}scripts.json`).then((it) => it.json()), lab, downloaded]);
  await everything;
}

async function start() {
  if (SITE.main && typeof WebAssembly !== "object") {
    return fail(
      "This lab needs WebAssembly, which this browser lacks or has switched off. " +
        "Switch it on, or open the page in a current browser.",
    );
  }
  const checked = await takeOver();
  if (!checked) reloadIfOld();
  // One that takes over late still keeps the page, for next time.
  if (!checked) navigator.serviceWorker?.addEventListener("controllerchange", () => whole(`needs/${SITE.page}`).catch(() => {}));
  const downloaded = checked ? downloadChecked() : downloadPlainly();
  if (!SITE.main) return downloaded.catch(() => {});
  try {
    if (!checked) await downloaded;
    await startPython(downloaded);
  } catch (error) {
    const { message } = await downloaded.then(() => error, (cause) => cause);
    fail(`A download failed (${message}). Check the connection and try again.`);
    if (await replaced(app)) fail(UPDATED);
    return;
  }
  byId("progress").value = DOWNLOAD_SHARE;
  byId("status").textContent = "Starting Python in this tab…";
  setTimeout(() => window.lab.started || fail("Python did not start in this browser."), 60_000);
}

start();
