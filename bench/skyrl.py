"""Runs the kit's train.py against SkyRL's server on loopback, with a tiny model of random weights.

SkyRL wants an environment of its own, with Python 3.12 and uv. docs/measurements.md says how to make one.
"""

import argparse
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from urllib.request import urlopen

import torch
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast, Qwen3Config, Qwen3ForCausalLM

from policylab.web.site.kit import write_kit

WORDS = ["<end>", "<unknown>", "thanks", "sorry", "refund", "today", "parcel", "kindly"]
POLICY = """format = 1
[[check]]
id = "no-apology"
kind = "forbid"
penalty = 4
phrases = ["sorry"]
[[case]]
kind = "note"
messages = ["parcel today"]
"""


def write_tiny_model(folder: Path) -> None:
    words = Tokenizer(models.WordLevel({word: i for i, word in enumerate(WORDS)}, "<unknown>"))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    template = "{% for message in messages %}{{ message.content }} {% endfor %}"
    PreTrainedTokenizerFast(
        tokenizer_object=words, eos_token="<end>", chat_template=template
    ).save_pretrained(folder)
    torch.manual_seed(0)
    heads = {"num_attention_heads": 2, "num_key_value_heads": 2, "head_dim": 16}
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1}
    config = Qwen3Config(
        vocab_size=len(WORDS), eos_token_id=0, initializer_range=0.1, **heads, **sizes
    )
    Qwen3ForCausalLM(config).save_pretrained(folder)


def wait_until_up(url: str, server: subprocess.Popen[bytes]) -> None:
    for _ in range(600):
        with suppress(OSError), urlopen(f"{url}/api/v1/healthz", timeout=2):
            return
        if server.poll() is not None:
            break
        time.sleep(1)
    sys.exit("SkyRL did not start.")


def main(environment: Path, steps: int) -> None:
    with tempfile.TemporaryDirectory() as name, socket.socket() as probe:
        folder, model = Path(name), f"{name}/model"
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        write_tiny_model(Path(model))
        write_kit(folder / "kit", POLICY)
        programs = environment.resolve() / "bin"
        command = [
            *(str(programs / "uv"), "run", "--no-project", "--python", str(programs / "python")),
            *("-m", "skyrl.tinker.api", "--base-model", model, "--backend", "jax"),
            *("--host", "127.0.0.1", "--port", str(port)),  # Its default is every address.
            *(
                "--checkpoints-base",
                f"{name}/checkpoints",
                "--database-url",
                f"sqlite:///{name}/skyrl.db",
            ),
            *("--backend-config", json.dumps({"max_lora_adapters": 3, "max_lora_rank": 8})),
        ]
        url = f"http://127.0.0.1:{port}"
        settings = {"TINKER_API_KEY": "tml-local", "TINKER_BASE_URL": url, "TINKER_TELEMETRY": "0"}
        env = {**os.environ, **settings, "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
        server = subprocess.Popen(
            command, cwd=folder, env=env, stdout=sys.stderr, start_new_session=True
        )
        try:
            wait_until_up(url, server)
            train = [sys.executable, "train.py", "--base-url", url, "--model", model, "--yes"]
            train += ["--steps", str(steps), "--replies", "32", "--group-size", "32"]
            train += ["--max-tokens", "12", "--learning-rate", "0.02"]
            subprocess.run(train, cwd=folder / "kit", env=env, stderr=sys.stdout, check=True)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("environment", type=Path, help="the folder of SkyRL's environment")
    parser.add_argument("--steps", type=int, default=8)
    main(**vars(parser.parse_args()))
