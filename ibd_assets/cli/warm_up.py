"""Runs the recipes on a tiny simulated home, to cache numba's kernels and the chart script."""

from pathlib import Path
from tempfile import TemporaryDirectory

from ibd_assets.config.home import Home
from ibd_assets.config.study import SIGNATURE
from ibd_assets.recipes import RECIPES
from ibd_assets.simulate.cohorts import write_study
from ibd_assets.simulate.expression import Transcriptome
from ibd_assets.steps.runner import Listener, running
from ibd_assets.store.result import JobKey


def warm_up() -> None:
    truth = Transcriptome(n_genes=1000, effect=4)
    with TemporaryDirectory() as folder:
        home = Home(Path(folder))
        for name in ("a", "b", "c"):
            truth.cohort(name, 16, 8).write(home)
        for recipe in sorted(RECIPES.keys() - {SIGNATURE}):
            settings = {"outer_folds": 2, "outer_repeats": 1}
            if recipe == "lasso_stack":
                settings["min_abs_coefficient"] = 0
            write_study(home, recipe, recipe=recipe, discovery=["a", "b"], settings=settings)
        with running(home, Listener()) as runner:
            runner.ensure(JobKey("index"))
    if broken := runner.broken():
        raise SystemExit(broken[0].message)


if __name__ == "__main__":
    warm_up()
