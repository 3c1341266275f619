// The build's two jobs for Pyodide. Run in a folder that holds Pyodide and the job's files.
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { loadPyodide } from "./pyodide.mjs";

// Tracebacks keep their lines. Their columns would be a sixth of the download.
const env = { PYTHONHASHSEED: "0", PYTHONNODEBUGRANGES: "1" };

// Each .py under files/, as a .pyc in a zip.
const COMPILE = (optimize) => `
import importlib.util, marshal, pathlib, zipfile

# A header with no date or hash to check, since no source lies beside it.
HEADER = importlib.util.MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8)
with zipfile.ZipFile("result", "w") as result:
    for path in sorted(pathlib.Path("/files").rglob("*.py")):
        name = str(path.relative_to("/files"))
        code = compile(path.read_bytes(), name, "exec", dont_inherit=True, optimize=${optimize})
        result.writestr(name + "c", HEADER + marshal.dumps(code))
`;

// What a lab compiles as it starts, and as it scores its first replies. See web/worker/core/precompiled.py.
const RECORD = () => `
import json, marshal, pathlib, sitecustomize
import policylab.web.worker.lesson.session
from policylab.scorer.file.loading import DEFAULT_POLICY, load_policy

policy = load_policy(DEFAULT_POLICY)
for reply, case in json.loads(pathlib.Path("/files/replies.json").read_text()):
    policy.score(reply, case)
pathlib.Path("result").write_bytes(marshal.dumps(sitecustomize.found))
`;

function fsInit(FS) {
  for (const name of readdirSync("files", { recursive: true })) {
    const path = `files/${name.replaceAll("\\", "/")}`;
    if (statSync(path).isDirectory()) continue;
    FS.mkdirTree(`/${path.replace(/[^/]*$/, "")}`);
    FS.writeFile(`/${path}`, readFileSync(path));
  }
}

const [job, ...values] = process.argv.slice(2);
if (job === "record") env.PYTHONPATH = "/files";
const python = await loadPyodide({ env, fsInit, ...(existsSync("stdlib.zip") && { stdLibURL: "stdlib.zip" }) });
try {
  python.runPython({ compile: COMPILE, record: RECORD }[job](...values));
  writeFileSync("result", python.FS.readFile("result"));
} catch (error) {
  console.error(error.message); // Node would print Pyodide's whole source line.
  process.exitCode = 1;
}
