// Files in and out. Their bytes stay in the browser, behind blob: addresses that a worker can read.
const describe = (file, name) => ({ name, size: file.size, url: URL.createObjectURL(file) });
const MAX_DEPTH = 20;

export const chosen = (input) => {
  const files = [...input.files].map((file) => describe(file, file.webkitRelativePath || file.name));
  input.value = "";
  return JSON.stringify(files);
};

async function* walk(entry, depth) {
  if (entry.isFile) {
    yield describe(await new Promise((...settle) => entry.file(...settle)), entry.fullPath.slice(1));
  } else if (depth <= MAX_DEPTH && !entry.name.startsWith(".")) {
    const reader = entry.createReader();
    for (let some; (some = await new Promise((...settle) => reader.readEntries(...settle))).length; ) {
      for (const inner of some) yield* walk(inner, depth + 1);
    }
  }
}

// A drop's items vanish when its event ends, so they are taken before anything is awaited.
export function onDrop(zone, receive) {
  zone.addEventListener("dragover", (event) => event.preventDefault());
  zone.addEventListener("drop", async (event) => {
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    if (!items.length) return;
    event.preventDefault();
    const files = [];
    for (const [entry, file] of items.map((item) => [item.webkitGetAsEntry(), item.getAsFile()])) {
      if (entry?.isDirectory) for await (const inner of walk(entry, 0)) files.push(inner);
      else files.push(describe(file, file.name));
    }
    receive(JSON.stringify(files));
  });
}

// `holder.file` is text or a blob. Taking it by its holder spares a copy through MicroPython.
export function save(name, holder) {
  const link = Object.assign(document.createElement("a"), { download: name });
  link.href = URL.createObjectURL(new Blob([holder.file]));
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export const saveBase64 = (name, holder) =>
  save(name, { file: Uint8Array.from(atob(holder.file), (letter) => letter.charCodeAt(0)) });

// The canvas has no paper of its own, and would show whatever is behind it.
export function savePicture(name, canvas) {
  const copy = Object.assign(document.createElement("canvas"), { width: canvas.width, height: canvas.height });
  const pen = copy.getContext("2d");
  pen.fillStyle = "white";
  pen.fillRect(0, 0, copy.width, copy.height);
  pen.drawImage(canvas, 0, 0);
  copy.toBlob((file) => save(name, { file }));
}

// Only the workbench keeps files, so only it loads this.
export const shelf = () => import("./shelf.js");

// Here because selections count in UTF-16 units, as JavaScript does and Python does not.
export function selectLine(box, number) {
  const lines = box.value.split("\n");
  const end = lines.slice(0, number).join("\n").length;
  box.focus();
  box.setSelectionRange(end - (lines[number - 1] ?? "").length, end);
  box.scrollTop = (box.scrollHeight * (number - 5)) / lines.length;
}
