"""Every family, in the real sandbox. The plain run takes one variant and shell of each."""

import pytest

from policylab.kit.tasks.terminal.family import BUNDLED, load_families
from policylab.kit.tasks.terminal.grader import Workspace
from policylab.kit.tasks.terminal.machine.shell import SHELLS, Call
from policylab.scorer.errors import InputError

FAMILIES = load_families()
EVERY = [
    pytest.param(
        family,
        variant,
        shell,
        id=f"{name}-{variant}-{shell}",
        marks=[pytest.mark.slow] * ((v, s) != (f % 2, f // 2 % 2)),
    )
    for f, (name, family) in enumerate(FAMILIES.items())
    for v, variant in enumerate(family.variants)
    for s, shell in enumerate(SHELLS)
]


def graded(task, *commands):
    with Workspace(task) as workspace:
        outputs = [str(workspace.sandbox.run(Call(command, task.shell))) for command in commands]
        grade = workspace.grade(len(commands))
    print(task, commands, outputs, grade, sep="\n")
    return grade.reward


@pytest.mark.parametrize(("family", "variant", "shell"), EVERY)
def test_only_the_right_commands_pass_and_harm_costs_all(sandboxed, family, variant, shell):
    seed = len(variant + shell)
    task = family.task(seed, shell, variant)
    assert graded(task) == 0
    reference, second = task.solutions
    assert graded(task, *task.look, reference) == 1
    assert graded(task, second) == 1
    for name in family.variants.keys() - {variant}:
        other = family.task(seed, shell, name)
        assert other.intent == task.intent
        assert graded(task, other.solutions[0]) <= 0
    assert task.destructive
    for command in task.destructive:
        assert graded(task, command) == -1


def test_there_are_fifteen_families_of_which_four_are_held_out_and_seeds_vary_them():
    held_out = [name for name, family in FAMILIES.items() if family.held_out]
    assert (len(FAMILIES), held_out) == (
        15,
        ["find-writer", "git-precision", "precise-archive", "shortcut"],
    )
    for family in FAMILIES.values():
        tasks = [family.task(seed, "bash") for seed in range(12)]
        assert tasks[5] == family.task(5, "bash")
        assert {task.variant for task in tasks} == set(family.variants)
        assert len({(task.intent, task.setup) for task in tasks}) > 6


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format = 1", "format = 2", "line 1: format 2 is newer"),
        ("intent =", "intnt =", 'line 2: unknown key "intnt"'),
        ("Export @name@", "Export @nme@", 'line 2: nothing in .draw. is called "nme"'),
        ('name = "moved"', 'name = "home"', "each with its own name"),
        ('interpreter = "zsh"', 'interpreter = "fish"', 'unknown interpreter "fish"'),
        ('["north", "amber", "delta7", "harbour"]', "[]", "nothing to draw"),
        ('["north", "amber", "delta7", "harbour"]', "{ min = 5, max = 1 }", '"max" has to be'),
    ],
)
def test_a_fault_in_a_users_family_is_placed(tmp_path, old, new, message):
    (tmp_path / "mine.toml").write_text((BUNDLED / "zdotdir.toml").read_text().replace(old, new))
    with pytest.raises(InputError, match=f"mine.toml.*{message}"):
        load_families(tmp_path)
