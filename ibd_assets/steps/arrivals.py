"""Keeps an unattended run away from files that are still being copied."""

import os
from collections.abc import Iterable
from pathlib import Path
from time import time

from ibd_assets.config.home import Home
from ibd_assets.config.references import ReferencesConfig
from ibd_assets.core.folders import Contents, contents
from ibd_assets.readers.idat_folder import has_both_colours
from ibd_assets.steps.project import Project
from ibd_assets.store.catalogue import Catalogue

QUIET_SECONDS = 15.0
# A new folder that lacks a file may be waiting for it. After this long it is rejected.
PATIENCE_SECONDS = 600.0


class StillChanging(Exception):
    """Files on which existing results depend have not settled."""


def settled_project(home: Home) -> Project:
    """The home without the new cohorts that are still arriving."""
    whole = Project(home)
    known = {key.cohort for key in Catalogue(home.state).latest()}
    arriving = set()
    for name, path in home.cohort_files().items():
        cohort = whole.cohorts.get(name)
        files = [path, *(source.path for source in cohort.sources().values())] if cohort else [path]
        scans = [contents(file) for file in files if file.is_dir()]
        complete = all(map(Path.exists, files)) and all(has_both_colours(s.files) for s in scans)
        age = _seconds_unchanged([*files, *_entries(path.parent, scans)])
        if age < (QUIET_SECONDS if complete or name in known else PATIENCE_SECONDS):
            arriving.add(name)

    studies = [study.config for study in whole.studies.values()]
    needed = {name for study in studies for name in (*study.discovery, *study.derived_on)}
    models = whole.expression_models.values()
    pairs = [pair for model in models for pair in (model.training, model.test) if pair]
    needed |= {name for pair in pairs for name in (pair.genotypes, pair.expression)}
    needed |= {whole.reference_of(name) for name in whole.cohorts.keys() - arriving}
    changing = [f"cohorts/{name}" for name in sorted(arriving & (known | needed))]
    # A folder changes when an entry comes or goes, as while a cohort is replaced by a new copy.
    gone = known - {""} - set(whole.cohort_names)
    watched = [
        home.references,
        *_reference_tables(whole),
        home.studies,
        *home.study_files().values(),
        home.expression_models,
        *home.expression_model_files().values(),
        *(model.source.path for model in models),
        *([home.cohorts] if gone else []),
    ]
    changing += [home.relative(p) for p in watched if _seconds_unchanged([p]) < QUIET_SECONDS]
    if changing:
        raise StillChanging(f"Waiting for {changing[0]} to be complete and to stop changing.")
    return Project(home, ignoring=arriving) if arriving else whole


def _entries(folder: Path, scans: list[Contents]) -> list[Path]:
    """All in a cohort's folder and in its folders of IDAT files, which are not walked again.

    Hidden entries count, as a file that is still being written may have another name until it is
    whole. Links beside the data are not followed: what changes there may be no part of the cohort.
    """
    walked = {path for scan in scans for path in scan.folders}
    hidden = [path for scan in scans for path in scan.hidden]
    entries = [folder, *walked, *hidden, *(path for scan in scans for path in scan.files)]
    for top in (folder, *(path for path in hidden if not path.is_symlink())):
        for parent, folders, names in os.walk(top):
            if Path(parent) in walked:
                folders.clear()
            else:
                entries += [Path(parent, name) for name in folders + names]
    return entries


def _reference_tables(project: Project) -> list[Path]:
    """Half a table of aliases would reload every cohort, and retrain every model, for nothing."""
    cohort = next(iter(project.cohorts.values()), None)
    keys = ReferencesConfig.model_fields
    return [path for key in keys for path in cohort.references.files(key)] if cohort else []


def _seconds_unchanged(paths: Iterable[Path]) -> float:
    """By ctime, which a copy cannot set back as it can the time of modification."""
    newest = 0.0
    for path in paths:
        try:
            newest = max(newest, path.stat().st_ctime)
        except OSError:
            continue
    return time() - newest
