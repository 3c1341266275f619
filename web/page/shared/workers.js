// A PyScript worker that answers JSON with JSON, and that can be ended. Pyodide cannot be
// interrupted, so a worker that stays silent for too long is ended too.
const STARTING_SECONDS = 120;
const SCRIPT = "from policylab.web.worker.core.entry import call, warm\n__export__ = ['call', 'warm']";

// The page's first worker is started now, and handed to the first who asks for its packages.
export function connector(site) {
  let first = start(site, site.packages, site.model);
  return (packages) => {
    if (!first || packages !== site.packages) return start(site, packages);
    const taken = first;
    first = undefined;
    return taken;
  };
}

function start({ app, code, PyWorker, downloaded, crashed }, packages, model) {
  const interpreter = `${app}python.js?${[...packages.split(" "), code].filter(Boolean).join("&")}`;
  const config = { interpreter, sync_main_only: true, packages_cache: "never" };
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
    const script = URL.createObjectURL(new Blob([SCRIPT]));
    try {
      worker = await PyWorker(script, { config, version: interpreter });
      worker.addEventListener("error", (event) => end(event.message ?? "it crashed"));
      if (ended) worker.terminate();
      else if (model) await worker.sync.warm(app, model);
    } catch (error) {
      end(await crashed(String(error?.message ?? error)));
    }
  }

  // A failed download has its own notice, so calls then wait for the reload.
  const launched = launch();
  const ready = downloaded.then(() => ended ?? within(STARTING_SECONDS, launched), () => new Promise(() => {}));
  return {
    end,
    async call(request, seconds) {
      await ready;
      return ended ?? within(seconds, worker.sync.call(request).then(JSON.parse));
    },
  };
}
