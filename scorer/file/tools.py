"""A file of tools, as a bot's program already has it. Two keys of our own may be added to each."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from policylab.scorer.errors import InputError

MOST_TOOLS, MOST_CHARACTERS = 128, 2_000_000
_SCHEMAS = ("parameters", "input_schema", "inputSchema")
_READS = re.compile(
    r"(?i)(?<![a-z])(?:get|look|find|search|check|list|fetch|read|view|show|query|retrieve|calculate"
    r"|verify|validate|think|preview|estimate|quote|is_|can_|has_)|(?:status|details|info|eligibility|policy|history|lookup)$"
)


@dataclass(frozen=True)
class Tool:
    """A call that `grants` gives the customer what they asked for. `returns` is its result."""

    name: str
    description: str
    parameters: Mapping[str, Any]
    grants: bool | None = None
    returns: Any = None

    @property
    def only_reads(self) -> bool:
        """By its name."""
        return not self.grants and bool(_READS.search(self.name))

    def as_offered(self) -> dict[str, Any]:
        described = {"name": self.name, "description": self.description}
        return {"type": "function", "function": {**described, "parameters": self.parameters}}


def read_tools(text: str, file: str) -> list[Tool]:
    """In OpenAI's chat or Responses shape, Anthropic's, or MCP's."""
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"{file}: it may have {MOST_CHARACTERS:,} characters at most.")
    try:
        given = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{file}, line {error.lineno}: this is not valid JSON: {error.msg}."
        ) from None
    except (RecursionError, ValueError):
        raise InputError(f"{file}: it is nested too deeply, or a number is too long.") from None
    listed = given.get("tools") if isinstance(given, dict) else given
    if not isinstance(listed, list) or not 0 < len(listed) <= MOST_TOOLS:
        shape = '[{"name": "refund", "description": "...", "parameters": {...}}]'
        raise InputError(
            f"{file}: it has to be a list of 1 to {MOST_TOOLS} tools, such as {shape}."
        )
    tools = [_tool(each, f"{file}, tool {number}") for number, each in enumerate(listed, 1)]
    for at, tool in enumerate(tools):
        if any(tool.name == other.name for other in tools[:at]):
            raise InputError(f'{file}, tool {at + 1}: the name "{tool.name}" is used twice.')
    return tools


def tools_named(names: str) -> list[Tool]:
    """From names with commas or spaces between them."""
    return read_tools(json.dumps(names.replace(",", " ").split()), "The tools' names")


def _tool(given: Any, place: str) -> Tool:
    own = given if isinstance(given, dict) else {"name": given}
    own = own | own["function"] if isinstance(own.get("function"), dict) else own
    if not isinstance(own.get("name"), str) or not re.fullmatch(r"[\w.-]{1,128}", own["name"]):
        raise InputError(f'{place}: it needs a "name" of letters, digits and underscores.')
    schema = next(
        (own[key] for key in _SCHEMAS if own.get(key)), {"type": "object", "properties": {}}
    )
    if not isinstance(schema, dict) or not isinstance(schema.get("required", []), list):
        raise InputError(f'{place}: its "parameters" have to be a JSON schema.')
    if not isinstance(schema.get("properties", {}), dict):
        raise InputError(f'{place}: the "properties" of its parameters have to be an object.')
    if not isinstance(own.get("grants", False), bool):
        raise InputError(f'{place}: "grants" has to be true or false.')
    description = str(own.get("description") or "")
    return Tool(own["name"], description, schema, own.get("grants"), own.get("returns"))
