"""`python -m firstcopy.cli.precompile`: compiles every kernel into an image that is being built."""

from pathlib import Path
from tempfile import TemporaryDirectory

from firstcopy.kernels.processor import aim_portably


def precompile() -> None:
    aim_portably()
    from firstcopy.corpus.warm_up import warm_up as warm_up_for_corpora
    from firstcopy.files.formats.lines import read_lines
    from firstcopy.matching.warm_up import warm_up
    from firstcopy.settings.engine import EngineSettings

    rare = EngineSettings(shingle="char:5", ignore=("word7 word8",))  # each has kernels of its own
    for settings in (EngineSettings(stories="on"), rare):
        with TemporaryDirectory() as scratch:
            warm_up(settings, Path(scratch, "warm-up"))
    warm_up_for_corpora()
    list(read_lines([b"{}"], "warm-up", 2))


if __name__ == "__main__":
    precompile()
