// Compiles a zip of Python sources to a zip of bytecode, with the Pyodide that will run it.
// Usage: node compile.mjs OPTIMIZE, in a folder that holds Pyodide and source.zip.
import { readFileSync, writeFileSync } from "node:fs";
import { loadPyodide } from "./pyodide.mjs";

// Tracebacks keep their lines. Their columns would be a sixth of the download.
const python = await loadPyodide({ env: { PYTHONHASHSEED: "0", PYTHONNODEBUGRANGES: "1" } });
python.FS.writeFile("source.zip", readFileSync("source.zip"));
python.runPython(`
import importlib.util, marshal, zipfile

# A header with no date or hash to check, since no source lies beside it.
HEADER = importlib.util.MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8)
with zipfile.ZipFile("source.zip") as source, zipfile.ZipFile("bytecode.zip", "w") as bytecode:
    for name in source.namelist():
        code = compile(source.read(name), name, "exec", dont_inherit=True, optimize=${Number(process.argv[2])})
        bytecode.writestr(name + "c", HEADER + marshal.dumps(code))
`);
writeFileSync("bytecode.zip", python.FS.readFile("bytecode.zip"));
