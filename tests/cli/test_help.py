import re

from policylab.cli.main import main


def printed(capsys, *arguments):
    try:
        main(arguments)
    except SystemExit:
        return "".join(capsys.readouterr())


def test_help_lists_every_command_once_under_one_of_the_three_readers(capsys):
    every = re.findall(r"[\w-]+", printed(capsys, "nonesuch").partition("choose from")[2])
    listed = printed(capsys, "--help")
    assert sorted(re.findall(r"^  (\w[\w-]*) +[A-Z]", listed, re.M)) == sorted(every)
    assert re.findall(r"^(\w.*):$", listed, re.M)[:3] == ["learn", "review a team", "ship a model"]
