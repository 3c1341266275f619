// Pyodide as a worker gets it: PyScript loads this in place of Pyodide's own module. It unpacks our
// code, and the packages and pages named in its query, natively and while the interpreter is starting.
// The build puts RUNTIME, that folder's name, and WHEELS, each package's file, above this line.
const APP = new URL("./", import.meta.url).href;
const PYODIDE = new URL(`../${RUNTIME}/pyodide/`, APP).href;

// Given these, Pyodide runs every coroutine on a stack of its own (JSPI), on which Chromium now and
// then crashes the tab. Nothing here needs to suspend.
delete WebAssembly.Suspending;
delete WebAssembly.promising;

// Begun now, since PyScript opens a database before it asks for the interpreter.
const wanted = [...new URL(import.meta.url).searchParams.keys()];
const [loader, compiled] = [import(`${PYODIDE}pyodide.js`), import(`${PYODIDE}pyodide.asm.js`)];
const located = (name) => (name in WHEELS ? PYODIDE + WHEELS[name] : `${APP}${name}.zip`);
const archives = [`${PYODIDE}python_stdlib.zip`, `${APP}policylab.zip`, ...wanted.map(located)];
const unpacked = Promise.all(archives.map(unzip));

if (wanted.includes("lesson")) warmKernels().catch(() => {});

// A browser optimises a function once it has run for a while, one at a time. Running the kernels'
// products now puts them ahead of the interpreter's own long turn, and so the first step has them.
async function warmKernels() {
  const env = { memory: new WebAssembly.Memory({ initial: 300 }) };
  const { instance } = await WebAssembly.instantiate(await download(`${APP}relaxed-simd.wasm`), { env });
  const [a, b, c] = [2 << 20, 3 << 20, 4 << 20];
  for (let turn = 0; turn < 4; turn++) {
    instance.exports.multiply(c, a, b, 48, 288, 80, 0, 0);
    instance.exports.accumulate(c, a, 48, b, 288, 48, 288, 80);
  }
  self.warmed = instance; // The same bytes share their machine code while this lives.
}

export async function loadPyodide(options) {
  async function fsInit(FS, { sitePackages }) {
    const [[[, library]], ...packages] = await unpacked; // Python imports from the first one's inner zip.
    FS.writeFile("/stdlib.zip", library, { canOwn: true });
    for (const [name, bytes] of packages.flat().flatMap((it) => (it[0] === "solid.zip" ? entries(it[1]) : [it]))) {
      FS.mkdirTree(`${sitePackages}/${name.replace(/[^/]*$/, "")}`);
      FS.writeFile(`${sitePackages}/${name}`, bytes, { canOwn: true });
    }
  }

  const settings = {
    ...options,
    indexURL: PYODIDE,
    // Left to itself, Pyodide would ask for a .mjs file, and for a library that it can read as it is.
    createPyodideModule: async (given) => (await compiled).default(given),
    stdLibURL: URL.createObjectURL(new Blob()),
    env: { PYTHONPATH: "/stdlib.zip" },
    fsInit,
  };
  const [python] = await Promise.all([loader.then((it) => it.loadPyodide(settings)), compiled, unpacked]);
  python.registerJsModule("downloads", { app: APP, download, outdated, fetchReader, startRunner, recallAdapter, keepAdapter });
  return python;
}

// Only for the build's own zips, in which each entry is deflated and has its size in its header.
async function unzip(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url.split("/").pop()} could not be downloaded`);
  const deflated = entries(new Uint8Array(await response.arrayBuffer()));
  return Promise.all(deflated.map(async ([name, bytes, size]) => [name, await inflate(bytes, size)]));
}

// Each file's name, its bytes as they lie in the zip, and its full size.
function entries(bytes) {
  const view = new DataView(bytes.buffer);
  const found = [];
  for (let at = 0; view.getUint32(at, true) === 0x04034b50; ) {
    const [size, nameLength] = [view.getUint32(at + 18, true), view.getUint16(at + 26, true)];
    const name = new TextDecoder().decode(bytes.subarray(at + 30, at + 30 + nameLength));
    const start = at + 30 + nameLength + view.getUint16(at + 28, true);
    found.push([name, bytes.subarray(start, start + size), view.getUint32(at + 22, true)]);
    at = start + size;
  }
  return found;
}

async function inflate(deflated, size) {
  const { readable, writable } = new DecompressionStream("deflate-raw");
  const [writer, reader, bytes] = [writable.getWriter(), readable.getReader(), new Uint8Array(size)];
  writer.write(deflated);
  writer.close();
  for (let at = 0, piece; !(piece = await reader.read()).done; at += piece.value.length) bytes.set(piece.value, at);
  return bytes;
}

// For web/worker/core/browser.py.
async function download(url) {
  return (await whole(url)).arrayBuffer();
}
const outdated = async () => ((await replaced(APP)) ? UPDATED : "");
