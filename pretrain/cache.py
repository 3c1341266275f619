"""Bases that were made on this computer, kept in the user's cache so that each is made once."""

from contextlib import suppress

from tqdm import tqdm

from policylab.engine.checkpoint import Base, base_bytes, load_base, read_base
from policylab.meaning.cache import cache_folder
from policylab.pretrain import GENERAL_BASE
from policylab.pretrain.fit import Pretraining
from policylab.pretrain.writer.writer import Writer
from policylab.reports.outputs import write_whole
from policylab.scorer.errors import InputError


def cached_base(writer: Writer) -> Base:
    """Moving a threshold changes nothing that the Writer writes, so it keeps its base."""
    pretraining = Pretraining(writer, load_base(GENERAL_BASE))
    path = cache_folder() / "bases" / f"{pretraining.key}.npz"
    with suppress(InputError):
        return load_base(path)
    data = base_bytes(finished(pretraining))
    with suppress(OSError, InputError):  # With no cache to write to, it is only slower next time.
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole({path: data})
    return read_base(data, str(path))


def finished(pretraining: Pretraining) -> Base:
    for _ in (bar := tqdm(range(pretraining.steps), "Pretraining", unit="step", mininterval=1)):
        bar.set_postfix_str(f"loss {pretraining.step():.3f}", refresh=False)
    return pretraining.base
