// The sentence reader's downloads and its workers, for web/worker/core/reading.py. The build puts this
// below python.js, and READER, the size of each of the reader's files, above both.
const READER_FOLDER = new URL(`../${RUNTIME}/reader/`, APP).href;

// `arrived` is the share of all these files that is here, and `files` gives them by name.
function fetchReader(...names) {
  const total = names.reduce((sum, name) => sum + READER[name], 0);
  const fetching = { arrived: 0 };
  async function one(name) {
    const parts = [];
    for await (const piece of pieces(READER_FOLDER + name)) {
      parts.push(piece);
      fetching.arrived += piece.length / total;
    }
    const bytes = new Uint8Array(await new Blob(parts).arrayBuffer());
    if (bytes.length !== READER[name]) throw new Error("it is not the right file");
    return [name, bytes];
  }
  const named = (name) => one(name).catch((error) => Promise.reject(new Error(`${name}: ${error.message}`)));
  fetching.files = Promise.all(names.map(named)).then((entries) => new Map(entries));
  return fetching;
}

// Threads would need shared memory, and so headers that static hosts do not send. So each core gets
// a worker of its own, with its own copy of the runtime. `run` passes tensors through one graph.
function startRunner() {
  const worker = new Worker(URL.createObjectURL(new Blob([`(${serveGraphs})()`], { type: "text/javascript" })), { type: "module" });
  const [waiting, given] = [[], new Set()];
  worker.onmessage = ({ data }) => (data.error ? waiting.shift().reject(new Error(data.error)) : waiting.shift().resolve(data));
  worker.onerror = (event) => waiting.splice(0).forEach(({ reject }) => reject(new Error(event.message ?? "its worker did not start")));
  return (files, graph, inputs, outputs) => {
    const fresh = ["ort.js", "ort.wasm", graph].filter((name) => !given.has(name) && given.add(name));
    const sent = Object.fromEntries(fresh.map((name) => [name, files.get(name)]));
    worker.postMessage({ files: sent, graph, inputs, outputs }, inputs.map(([, , , bytes]) => bytes.buffer));
    return new Promise((resolve, reject) => waiting.push({ resolve, reject }));
  };
}

// A runner's whole program. It runs one graph at a time, and answers in order.
function serveGraphs() {
  const sessions = {};
  let runtime;
  let last = Promise.resolve();

  async function open(files) {
    const ort = await import(URL.createObjectURL(new Blob([files["ort.js"]], { type: "text/javascript" })));
    Object.assign(ort.env.wasm, { wasmBinary: files["ort.wasm"], numThreads: 1 });
    return ort;
  }

  async function run({ files, graph, inputs, outputs }) {
    const { InferenceSession, Tensor } = (runtime ??= await open(files));
    sessions[graph] ??= await InferenceSession.create(files[graph]);
    const tensor = (kind, shape, { buffer }) => new Tensor(kind, new (kind === "int32" ? Int32Array : Float32Array)(buffer), shape);
    const found = await sessions[graph].run(Object.fromEntries(inputs.map(([name, ...rest]) => [name, tensor(...rest)])), outputs);
    const given = outputs.map((name) => [found[name].dims, new Uint8Array(found[name].data.buffer)]);
    postMessage(given, given.map(([, bytes]) => bytes.buffer));
  }

  onmessage = ({ data }) => (last = last.then(() => run(data)).catch((error) => postMessage({ error: String(error?.message ?? error) })));
}

// An adapter can be fitted again, so storage that is off or full costs only time.
const ADAPTERS = `policylab adapters ${new URL("..", APP)}`;
const MOST_ADAPTERS = 12;

async function recallAdapter(key) {
  const found = await self.caches?.match(APP + key, { cacheName: ADAPTERS }).catch(() => {});
  return new Uint8Array(found ? await found.arrayBuffer() : 0);
}

async function keepAdapter(key, bytes) {
  try {
    const cache = await caches.open(ADAPTERS);
    await cache.put(APP + key, new Response(bytes));
    for (const old of (await cache.keys()).slice(0, -MOST_ADAPTERS)) await cache.delete(old);
  } catch {}
}
