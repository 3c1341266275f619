// The sentence reader's downloads and its network, for web/worker/core/reading.py. The build puts this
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

// Gives a function from a batch's inputs to its logits, both as JSON.
async function openNetwork(wasm, network) {
  const { env, InferenceSession, Tensor } = await import(`${READER_FOLDER}ort.js`);
  // Threads would need shared memory, and so headers that static hosts do not send.
  Object.assign(env.wasm, { wasmBinary: wasm, numThreads: 1 });
  const session = await InferenceSession.create(network);
  const tensor = (rows) => new Tensor("int32", rows.flat(), [rows.length, rows[0].length]);
  return async (inputs) => {
    const { ids, context } = JSON.parse(inputs);
    const { data, dims } = (await session.run({ ids: tensor(ids), context: tensor(context) })).logits;
    return JSON.stringify(ids.map((_, row) => [...data.subarray(row * dims[1], (row + 1) * dims[1])]));
  };
}
