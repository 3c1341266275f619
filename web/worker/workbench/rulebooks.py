"""A rulebook in prose, drafted into the editor. It may turn out to be a policy already."""

from policylab.reports.markup import counted
from policylab.scorer.file.loading import looks_like_a_policy
from policylab.scorer.file.tools import tools_named
from policylab.web.worker.core.entry import Answer
from policylab.web.worker.core.policies import policy_of
from policylab.web.worker.core.reading import find, read
from policylab.web.worker.editor.state import Editor


def take(editor: Editor, tools: str, content: bytes | str, name: str = "Our rulebook") -> Answer:
    from policylab.replies.drafting.policy_text import draft

    if isinstance(content, str) and looks_like_a_policy(content):
        return editor.read_file("the pasted policy", content.encode(errors="replace"))
    text = draft(content, name, read, tools_named(tools) if tools.strip(" ,") else (), find)
    return editor.replace(text, f"Drafted {counted(policy_of(text).unconfirmed, 'rule')}.")


async def take_file(editor: Editor, tools: str, name: str, size: int, url: str) -> Answer:
    from policylab.replies.drafting.files import refuse_too_large
    from policylab.web.worker.core.browser import download

    refuse_too_large(size, name)
    data = await download(url)
    return (
        editor.read_file(name, data)
        if name.lower().endswith(".toml")
        else take(editor, tools, data, name)
    )
