import pytest

from bench.stand_in import serving
from policylab.cli.main import main
from policylab.scorer.file.loading import DEFAULT_POLICY
from tests.kit.tiny import write_tiny_model

RULE = '\n[[check]]\nid = "tides"\nkind = "review"\npenalty = 1\nsays = "Never predict the tide."\n'


@pytest.mark.parametrize(
    "command",
    [
        "grade replies.jsonl --policy p.toml",
        "policy check p.toml --labels replies.jsonl",
        "audit --policy p.toml --url {url} --model bot --count 2 --probes 0",
    ],
)
def test_a_judge_with_no_url_is_a_model_on_this_machine(command, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_tiny_model(tmp_path / "tiny")
    (tmp_path / "p.toml").write_text(DEFAULT_POLICY.read_text(encoding="utf-8") + RULE, "utf-8")
    (tmp_path / "replies.jsonl").write_text('{"reply": "High tide at noon.", "breaks": ["tides"]}')
    with serving(lambda _: "High tide at noon.") as server:
        main([*command.format(url=server.url).split(), "--judge-model", "tiny"])
    assert "The judge, tiny, decided 0 of" in capsys.readouterr().err
