"""What the download holds. It carries its own `policylab`, and never asks a registry for one."""

# Files of each package, which go under policylab/.
CODE = {
    "policylab": ("__init__.py",),
    "policylab.engine": ("*.py",),
    "policylab.experiment": ("__init__.py", "comparison.py"),
    "policylab.kit": ("__init__.py", "core/*.py", "backends/*.py", "tasks/**/*.py"),
    "policylab.kit.backends.tinker": ("**/*.py",),
    "policylab.kit.evaluation": ("**/*.py", "*.toml"),
    "policylab.kit.tasks.replies": ("*.txt",),
    "policylab.kit.tasks.terminal": ("*.sh", "**/*.toml"),
    "policylab.meaning": ("*.py",),  # Its model is added only for a policy that needs it.
    "policylab.pretrain": ("__init__.py", "writer/*.*", "corpora/careful/*.*"),
    "policylab.replies": ("**/*.py", "**/*.toml", "**/*.txt"),
    "policylab.reports": ("*.py",),
    "policylab.scorer": ("**/*.py", "**/*.toml"),
    "policylab.static": ("__init__.py", "larkfield.npz"),
}
# Files of policylab.kit that go at the top, beside policy.toml.
TOP = ("scripts/*.py", "scripts/README.md", "scripts/requirements.txt", "scripts/constraints.txt")
