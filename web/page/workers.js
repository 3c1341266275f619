// A PyScript worker that answers JSON with JSON, and that can be ended. Pyodide cannot be
// interrupted, so a worker that stays silent for too long is ended too.
const STARTING_SECONDS = 120;

export const connect = (site, downloaded) => (packages) => {
  const address = (path) => new URL(path, document.baseURI).href;
  const interpreter = address(`${site.runtime}/pyodide/pyodide.mjs`);
  const config = {
    interpreter,
    sync_main_only: true,
    packages_cache: "never",
    files: { [address(`${site.app}/policylab.zip`)]: "./*" },
    ...(packages && { packages: packages.split(" ") }),
  };
  const waiting = new Set();
  let worker;
  let ended;

  function end(reason) {
    ended ??= { crash: reason };
    worker?.terminate();
    for (const resolve of waiting) resolve(ended);
  }

  // Counted in ticks, so that a laptop's sleep is not taken for silence.
  function within(seconds, promise) {
    return new Promise((resolve) => {
      const clock = setInterval(() => --seconds < 0 && end("it stopped answering"), 1000);
      const settle = (value) => {
        clearInterval(clock);
        waiting.delete(settle);
        resolve(value);
      };
      waiting.add(settle);
      promise.then(settle, (error) => end(String(error?.message ?? error)));
    });
  }

  async function launch() {
    const { PyWorker } = await import(address(`${site.runtime}/pyscript/core.js`));
    worker = await PyWorker(address(`${site.app}/serve.py`), { config, version: interpreter });
    worker.addEventListener("error", (event) => end(event.message ?? "it crashed"));
    if (ended) worker.terminate();
  }

  // A failed download has its own notice, so calls then wait for the reload.
  const ready = downloaded.then(() => within(STARTING_SECONDS, launch()), () => new Promise(() => {}));
  return {
    end,
    async call(request, seconds) {
      await ready;
      return ended ?? within(seconds, worker.sync.call(request).then(JSON.parse));
    },
  };
};
