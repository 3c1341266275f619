"""Work for ONNX Runtime, described so that a command and a tab can each run it in their own way."""

from array import array
from collections.abc import Generator, Iterable, Mapping
from typing import NamedTuple, TypeAlias, TypeVar

T = TypeVar("T")


class Tensor(NamedTuple):
    kind: str  # float32 or int32
    shape: tuple[int, ...]
    data: bytes

    def rows(self) -> list["array[float]"]:
        """Of a matrix of floats."""
        values, width = array("f", self.data), self.shape[-1]
        return [values[start : start + width] for start in range(0, len(values), width)]

    def pieces(self) -> list[bytes]:
        """Along its first axis."""
        size = len(self.data) // self.shape[0]
        return [self.data[start : start + size] for start in range(0, len(self.data), size)]


class Run(NamedTuple):
    """One pass through the graph in this file."""

    graph: str
    inputs: Mapping[str, Tensor]
    outputs: tuple[str, ...]


# It yields each run that it needs, is sent that run's outputs, and ends with its result.
Work: TypeAlias = Generator[Run, list[Tensor], T]


def floats(values: Iterable[float], *shape: int) -> Tensor:
    return Tensor("float32", shape, array("f", values).tobytes())


def integers(values: Iterable[int], *shape: int) -> Tensor:
    return Tensor("int32", shape, array("i", values).tobytes())
