from tests.web.workbench.conftest import scripted_reader

__all__ = ["scripted_reader"]
