"""Fetching and loading a chat model. What would stop a run is found before the weights are fetched."""

import os
import warnings
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import constants, errors, snapshot_download
from huggingface_hub.utils.tqdm import disable_progress_bars
from safetensors import SafetensorError, safe_open
from transformers import (
    MODEL_FOR_CAUSAL_LM_MAPPING,
    MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING,
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
    logging,
)

from policylab.kit.backends.chat_template import FencedCalls
from policylab.kit.backends.local import REVISIONS, full_name
from policylab.kit.backends.local.adapter import weights_for_each_rank
from policylab.kit.backends.local.network import Network
from policylab.kit.backends.local.room import free_memory, require_disk, require_memory
from policylab.kit.core.model import Model
from policylab.reports.console import say
from policylab.scorer.errors import InputError

# For supervised steps on a model of this width. A wider one gets less, by the square root.
LEARNING_RATE, WIDTH = 5e-4, 576
CONTEXT = 4_096  # Of a model that does not state its own.
WORKING_MEMORY, JOURNALS = 1e9, 2e7  # Bytes.
_SMALL_FILES, _WEIGHTS = ["*.json", "*.jinja", "*.txt", "*.model"], ["model*.safetensors"]


@dataclass(frozen=True)
class Loaded:
    """`revision` is the hub's commit. A folder has none. `loader` is the name of the class of
    Transformers that its adapter has to be loaded with.
    """

    model: Model
    network: Network
    revision: str | None
    loader: str

    def require_disk(self, run: Path, rank: int) -> None:
        """For five states, each of the adapter and its two moments, and one adapter more."""
        weights = rank * weights_for_each_rank(self.network.model)
        require_disk(run, (5 * 3 + 1) * 4 * weights + JOURNALS)


def load(
    name: str,
    device: str | None = None,
    revision: str | None = None,
    adapter: Path | None = None,
    halved: bool = False,
) -> Loaded:
    """`name` is a folder, or a name on the hub. With a PEFT folder, "the base" is the adapted model."""
    # Transformers would fetch and run kernels from the hub, and stop if it could not reach them.
    os.environ.setdefault("USE_HUB_KERNELS", "0")
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    place, dtype = _device(device)
    if halved and place.type == "cpu":
        dtype = torch.bfloat16
    folder, on_hub = Path(name), not Path(name).is_dir()
    if on_hub:
        folder = _fetch(name, revision or REVISIONS.get(name), _SMALL_FILES)
    if not (folder / "config.json").is_file():
        raise InputError(f"{name} is not a model of Transformers: it has no config.json.")
    try:
        config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
        loader = _loader(config, adapter)
        with torch.device("meta"):
            count = loader.from_config(config, trust_remote_code=False).num_parameters()
    except (OSError, ValueError) as error:
        raise InputError(f"{name} cannot be loaded as a causal model: {_gist(error)}") from None
    renderer = FencedCalls(name, folder)
    require_memory(name, count * dtype.itemsize + WORKING_MEMORY, free_memory(place))
    if on_hub:
        if not any(folder.glob(_WEIGHTS[0])):
            require_disk(Path(constants.HF_HUB_CACHE), count * (config.dtype or dtype).itemsize)
            say(f"Downloading {name}, which has {count / 1e6:,.0f} million weights...")
        _fetch(name, folder.name, _WEIGHTS)
    network = Network(_weights(loader, name, folder, dtype, adapter).to(place))
    text = config.get_text_config()
    context = getattr(text, "max_position_embeddings", None) or CONTEXT
    rate = LEARNING_RATE * min(1, WIDTH / text.hidden_size) ** 0.5
    model = Model(full_name(name), renderer, rate, context)
    return Loaded(model, network, folder.name if on_hub else None, loader.__name__)


def _device(name: str | None) -> tuple[torch.device, torch.dtype]:
    found = {"cuda": torch.cuda.is_available(), "mps": torch.mps.is_available(), "cpu": True}
    present = [kind for kind in found if found[kind]]
    present += [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if name and name not in present:
        raise InputError(f"--device: PyTorch finds no {name} here. It finds: {', '.join(present)}.")
    device = torch.device(name or present[0])
    if device.type != "cuda":
        return device, torch.float32
    torch.backends.cuda.enable_cudnn_sdp(False)  # It plans anew for each shape, and shapes vary.
    return device, torch.bfloat16 if torch.cuda.is_bf16_supported(False) else torch.float32


def _fetch(name: str, revision: str | None, files: list[str]) -> Path:
    try:
        with disable_progress_bars():
            wanted: dict[str, Any] = {"allow_patterns": files, "ignore_patterns": "*/*"}
            return Path(snapshot_download(name, revision=revision, **wanted))
    except errors.HFValidationError:
        cause = "there is no such folder, and it is not a name on the Hugging Face hub"
    except errors.GatedRepoError:
        cause = "it is gated. Accept its terms on the Hugging Face hub, and run `hf auth login`"
    except (errors.HfHubHTTPError, errors.LocalEntryNotFoundError) as error:
        answer = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
        cause = (
            "there is no such folder, and the Hugging Face hub has no such model for you. Check "
            "the name, or run `hf auth login`"
            if answer is not None and answer.status_code in (401, 403, 404)
            else "it has not been downloaded, and the Hugging Face hub cannot be reached. Connect "
            "to the network, or give a model's folder"
        )
    except Exception as error:  # The hub's client lets its HTTP library's own errors through.
        cause = f"the download stopped: {_gist(error)}. Run the same command again to go on"
    raise InputError(f"{name}: {cause}.")


def _loader(config: Any, adapter: Path | None) -> Any:
    """The checkpoint's own class, since PEFT and vLLM look for an adapter's layers by its names.

    For Qwen3.5 and its like, AutoModelForCausalLM gives a class for the text alone, which names them
    otherwise. That one is taken only for an adapter that was made on it.
    """
    kind = type(config)
    if kind not in MODEL_FOR_CAUSAL_LM_MAPPING or kind not in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
        return AutoModelForCausalLM
    if adapter and (file := adapter / "adapter_model.safetensors").is_file():
        with suppress(SafetensorError), safe_open(file, "pt") as saved:
            if not any("language_model." in name for name in saved.keys()):  # noqa: SIM118
                return AutoModelForCausalLM
    return AutoModelForImageTextToText


def _weights(loader: Any, name: str, folder: Path, dtype: torch.dtype, adapter: Path | None) -> Any:
    try:
        model = loader.from_pretrained(folder, dtype=dtype, trust_remote_code=False)
    except (OSError, ValueError, SafetensorError) as error:
        raise InputError(f"{name}: its weights cannot be loaded: {_gist(error)}") from None
    if adapter is None:
        return model
    from peft import PeftModel

    try:
        with warnings.catch_warnings():  # PEFT would only warn, and then run the base.
            warnings.filterwarnings("error", ".*missing adapter keys")
            return PeftModel.from_pretrained(model, str(adapter.resolve())).get_base_model()
    except (OSError, ValueError, RuntimeError, SafetensorError, UserWarning) as error:
        raise InputError(f"{adapter} is damaged, or does not fit {name}: {_gist(error)}") from None


def _gist(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:300]
