"""Requests side by side, up to a limit."""

from collections import deque
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from functools import cached_property
from multiprocessing.pool import ThreadPool
from typing import TYPE_CHECKING, Any

from policylab.kit.backends.endpoint import PARALLEL
from policylab.kit.backends.endpoint.address import Address
from policylab.kit.backends.endpoint.errors import RejectedError, UnansweredError
from policylab.kit.core.model import Messages
from policylab.kit.core.responses import FAILED, Response
from policylab.kit.core.sampling import Answers, ChatSampler

if TYPE_CHECKING:
    from policylab.kit.backends.endpoint.connection import Connection

# So many requests may fail, or one in so many, and be counted as such. More stop the work.
FEW_FAILURES, ONE_IN = 3, 50


class Endpoint(ChatSampler):
    def __init__(
        self,
        address: Address,
        model: str,
        answers: Answers | None,
        parallel: int = PARALLEL,
        tools: Sequence[Mapping[str, Any]] = (),
    ) -> None:
        super().__init__(model, [address.url, address.query, model, *tools], answers)
        self._tools = tools
        self.address, self._parallel, self._greeted = address, parallel, False

    def ask(
        self, chats: Mapping[str, Messages], max_tokens: int, temperature: float
    ) -> Iterator[tuple[str, Response]]:
        """The first goes alone, so that a wrong key, URL or model costs one request."""

        def one(key: str) -> tuple[str, Response | Exception]:
            send = self._connection.send if self._greeted else self._connection.greet
            try:
                response = send(chats[key], max_tokens, temperature)
            except (RejectedError, UnansweredError) as error:
                return key, error
            self._greeted = True
            return key, response

        def results() -> Generator[tuple[str, Response | Exception]]:
            left = deque(chats)
            while left and not self._greeted:
                yield one(left.popleft())
            # Its threads are daemons, so Ctrl-C does not wait for the answers that are on their way.
            with ThreadPool(min(self._parallel, len(chats))) as pool:
                yield from pool.imap_unordered(one, left)

        spare = max(FEW_FAILURES, len(chats) // ONE_IN)
        with closing(results()) as arriving:
            for key, result in arriving:
                if isinstance(result, Exception):
                    spare -= 1
                    if spare < 0 or not (self._greeted or self.reused):
                        raise result
                    result = Response(str(result), FAILED)
                yield key, result

    def close(self) -> None:
        if "_connection" in vars(self):
            self._connection.close()

    @cached_property
    def _connection(self) -> "Connection":
        """The client takes a second to import, which answers that were kept do not need."""
        from policylab.kit.backends.endpoint.connection import Connection

        return Connection(self.address, self.model_name, self._tools)
