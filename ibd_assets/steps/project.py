"""What a home's YAML files say at one moment. A broken one spoils only its own subject."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from pathlib import Path

from ibd_assets.assays import ASSAYS
from ibd_assets.config.cohort import RESERVED_NAMES, Cohort, CohortConfig
from ibd_assets.config.expression_model import read_expression_model
from ibd_assets.config.home import Home
from ibd_assets.config.references import References, read_references
from ibd_assets.config.study import Study, StudyConfig
from ibd_assets.config.yaml_file import locate, read_yaml, validate
from ibd_assets.core.errors import InputError, suggestion
from ibd_assets.readers.idat_folder import with_manifest
from ibd_assets.recipes import RECIPES
from ibd_assets.store.file_hashes import FileHashes
from ibd_assets.store.result import JobKey


class Project:
    """`cohorts` and `studies` hold what is sound; `*_errors` say what is wrong with the rest."""

    def __init__(self, home: Home, ignoring: Collection[str] = ()) -> None:
        self.home = home
        self.hashes = FileHashes(home)
        files = {name: path for name, path in home.cohort_files().items() if name not in ignoring}
        self.cohort_names = list(files)
        self.cohorts, self.cohort_errors = self._read_all(files, partial(read_cohort, home))
        self._refuse_circles()
        models = home.expression_model_files()
        self.expression_model_names = list(models)
        self.expression_models, self.expression_model_errors = self._read_all(
            models, read_expression_model
        )
        studies = home.study_files()
        self.study_names = list(studies)
        self.studies, self.study_errors = self._read_all(studies, _read_study)
        self._respell()
        self._refuse_idle_models()

    def _respell(self) -> None:
        """These keys may name absent cohorts, so a slip of letter case would pass unseen."""
        spelling = {name.casefold(): name for name in self.cohort_names}

        def spelt(name: str) -> str:
            return name if self.has_cohort(name) else spelling.setdefault(name.casefold(), name)

        for name, study in self.studies.items():
            keys = {
                "derived_on": list(map(spelt, study.config.derived_on)),
                "holds_copies": {spelt(a): spelt(b) for a, b in study.config.holds_copies.items()},
                "validation_where": {
                    spelt(cohort): sql for cohort, sql in study.config.validation_where.items()
                },
            }
            self.studies[name] = replace(study, config=study.config.model_copy(update=keys))
        for name, cohort in self.cohorts.items():
            keys = {"overlaps": list(map(spelt, cohort.config.overlaps))}
            self.cohorts[name] = replace(cohort, config=cohort.config.model_copy(update=keys))

    def _read_all[T](
        self, files: dict[str, Path], read: Callable[[str, Path], T]
    ) -> tuple[dict[str, T], dict[str, str]]:
        sound, errors = {}, {}
        for name, path in files.items():
            try:
                sound[name] = read(name, path)
            except InputError as error:
                errors[name] = self.home.relative(error)
        return sound, errors

    def _refuse_circles(self) -> None:
        circular = [name for name in self.cohorts if self._likes(name).count(name) > 1]
        for name in circular:
            self.cohort_errors[name] = self.home.relative(
                f"{self.cohorts.pop(name).place('like')}: following `like` leads back to {name}. "
                "Name a cohort that is normalized on its own."
            )

    def _refuse_idle_models(self) -> None:
        for name, study in list(self.studies.items()):
            if not (model := study.config.expression_model):
                continue
            others = [
                c for c in study.config.discovery if self.assay_of(c) not in (None, "genotype")
            ]
            if model not in self.expression_model_names:
                hint = suggestion(model, self.expression_model_names)
                cause = f"there is no file expression_models/{model}.yaml. {hint}"
            elif others:
                cause = f"{others[0]} holds no genotypes. Remove this key, or name other cohorts."
            else:
                continue
            place = self.studies.pop(name).place("expression_model")
            self.study_errors[name] = self.home.relative(f"{place}: {cause}")

    def _likes(self, name: str) -> list[str]:
        chain = [name]
        while (cohort := self.cohorts.get(chain[-1])) and (like := cohort.config.like):
            chain.append(like)
            if like in chain[:-1]:
                break
        return chain

    def has_cohort(self, name: str) -> bool:
        """Sound or not."""
        return name in self.cohorts or name in self.cohort_errors

    def reference_of(self, name: str) -> str:
        """The cohort that `like` leads to in the end; without `like`, the cohort itself."""
        return self._likes(name)[-1]

    def overlap(self, a: str, b: str) -> bool:
        """Whether either cohort says that it `overlaps` the other."""
        return any(
            one in self.cohorts and other in self.cohorts[one].config.overlaps
            for one, other in ((a, b), (b, a))
        )

    @property
    def qc_cohort_names(self) -> list[str]:
        return [name for name, c in self.cohorts.items() if ASSAYS[c.config.assay].has_sample_qc]

    def assay_of(self, cohort: str) -> str | None:
        return self.cohorts[cohort].config.assay if cohort in self.cohorts else None

    def matrix_job(self, study: Study, cohort: str) -> JobKey:
        """The job whose matrix the study reads for this cohort."""
        if study.config.expression_model and self.assay_of(cohort) == "genotype":
            return JobKey("imputed_expression", cohort=cohort, model=study.config.expression_model)
        return JobKey("normalized_features", cohort=cohort)

    def references_for(self, study: str) -> References:
        """Those that its discovery cohorts were loaded with."""
        found = self.studies.get(study)
        cohort = self.cohorts.get(found.config.discovery[0]) if found else None
        return cohort.references if cohort else References()

    def feature_kind(self, cohort: str) -> str | None:
        found = self.cohorts.get(cohort)
        return ASSAYS[found.config.assay].feature_kind if found else None

    def validates(self, study: Study, cohort: str) -> bool:
        return (
            cohort not in study.config.discovery
            and cohort not in study.config.companions
            and not study.config.leaves_out(cohort)
            and self.suits(study, cohort)
        )

    def suits(self, study: Study, cohort: str) -> bool:
        """Whether the cohort's assay could give what the model reads."""
        if not study.is_signature:
            return self.feature_kind(cohort) == self.feature_kind(study.config.discovery[0])
        # Only the cohort itself can tell whether it has a signature's names.
        return not study.config.expression_model or self.assay_of(cohort) == "genotype"

    def is_signature(self, study: str) -> bool:
        return study in self.studies and self.studies[study].is_signature


def read_cohort(home: Home, name: str, path: Path) -> Cohort:
    if name in RESERVED_NAMES:
        raise InputError(f"{path.parent}: the results use {name!r} themselves. Rename the folder.")
    config = read_yaml(path, CohortConfig)
    if config.assay not in ASSAYS:
        hint = suggestion(config.assay, ASSAYS)
        raise InputError(f"{locate(path, 'assay')}: unknown assay {config.assay!r}. {hint}")
    return with_manifest(Cohort(name, path, config, read_references(home.references)))


def _read_study(name: str, path: Path) -> Study:
    config = read_yaml(path, StudyConfig)
    if config.recipe not in RECIPES:
        hint = suggestion(config.recipe, RECIPES)
        raise InputError(f"{locate(path, 'recipe')}: unknown recipe {config.recipe!r}. {hint}")
    settings = validate(config.settings, RECIPES[config.recipe].settings_model, path, ("settings",))
    if config.panel:
        settings = settings.for_panel(len(config.panel))
    return Study(name, path, config, settings)
