"""What the benchmark fetches once into the cache folder: the peers and the tokenizer."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import platformdirs
from uv import find_uv_bin

CACHE = platformdirs.user_cache_path("odoogate") / "bench"
TOKENIZER = "js-tiktoken@1.0.21"
_COUNT = """
const encoding = require("js-tiktoken").getEncoding("o200k_base");
const texts = JSON.parse(require("fs").readFileSync(0, "utf8"));
console.log(JSON.stringify(texts.map(text => encoding.encode(text).length)));
"""


def peer(package, version, sdk):
    """Its command. It gets the same MCP SDK as odoogate, and is compiled so that it starts at its best."""
    venv = CACHE / f"{package}-{version}-mcp-{sdk}"
    if not (venv / "installed").exists():
        uv, wanted = find_uv_bin(), [f"{package}=={version}", f"mcp=={sdk}"]
        subprocess.run([uv, "venv", "-q", "--clear", "--python", sys.executable, venv], check=True)
        subprocess.run([uv, "pip", "install", "-q", "--compile-bytecode", "-p", venv, *wanted], check=True)
        (venv / "installed").touch()
    return str(venv / "bin" / package)


def tokenizer() -> Path:
    folder = CACHE / TOKENIZER
    if not (shutil.which("node") and shutil.which("npm")):
        sys.exit("The benchmark counts tokens with js-tiktoken. Put node and npm on the PATH.")
    if not (folder / "installed").exists():
        install = ["npm", "install", "--silent", "--ignore-scripts", "--no-audit", "--no-fund"]
        subprocess.run([*install, "--prefix", folder, TOKENIZER], check=True)
        (folder / "installed").touch()
    return folder


def count_tokens(texts):
    """The o200k_base tokens of each text, by text."""
    distinct = list(set(texts))
    counts = subprocess.check_output(
        ["node", "-e", _COUNT], input=json.dumps(distinct).encode(), cwd=tokenizer()
    )
    return dict(zip(distinct, json.loads(counts), strict=True))
