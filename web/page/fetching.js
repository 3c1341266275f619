// Downloading that ends, and says why. The build puts this above boot.js, sw.js and python.js.
const STALL_SECONDS = 20;
let piecesHeard = 0;

// The body in pieces. A download may be queued behind others, so it has stalled only once they
// are all silent. Counted in ticks, so that a laptop's sleep is not taken for silence.
async function* pieces(url, cache, seconds = STALL_SECONDS) {
  const stop = new AbortController();
  let [heard, silence] = [piecesHeard, 0];
  const clock = setInterval(() => {
    [heard, silence] = [piecesHeard, heard === piecesHeard ? silence + 1 : 0];
    if (silence >= seconds) stop.abort();
  }, 1000);
  const broken = (reason) => () => Promise.reject(new Error(stop.signal.aborted ? "it stalled" : reason));
  try {
    const response = await fetch(url, { cache, signal: stop.signal }).catch(broken("no answer"));
    if (!response.ok) throw new Error(response.headers.get("X-Failure") ?? `error ${response.status}`);
    const reader = response.body.getReader();
    for (let piece; !(piece = await reader.read().catch(broken("it did not arrive intact"))).done; ) {
      piecesHeard++;
      yield piece.value;
    }
  } finally {
    clearInterval(clock);
    stop.abort();
  }
}

const naming = (path) => (error) => Promise.reject(new Error(`${path.split("/").pop()}: ${error.message}`));

async function whole(url, cache) {
  const parts = [];
  for await (const piece of pieces(url, cache)) parts.push(piece);
  return new Blob(parts);
}

const UPDATED = "This site has been updated since this page was opened. Save your work, then reload the page.";

// Whether the host now has a build without this hashed folder. Its service worker lists them.
async function replaced(folder) {
  const listed = await whole(new URL("../sw.js", folder), "no-store").then((blob) => blob.text(), () => "");
  return listed.startsWith("const BUILD") && !listed.includes(folder.split("/").at(-2));
}
