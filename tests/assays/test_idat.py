import json
import shutil
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from ibd_assets import predict
from ibd_assets.assays.idat import normalization
from ibd_assets.assays.idat.layout import to_beta
from ibd_assets.assays.methylation import Methylation
from ibd_assets.config.home import Home
from ibd_assets.core.errors import InputError
from ibd_assets.readers.idat import read_idat
from ibd_assets.simulate.arrays import Scans, idat_bytes
from ibd_assets.simulate.chip import Chip
from ibd_assets.simulate.cohorts import write_study
from ibd_assets.stats import funnorm
from ibd_assets.steps import arrivals
from ibd_assets.steps.project import Project
from ibd_assets.store.catalogue import Catalogue
from ibd_assets.store.matrices import read_matrix
from ibd_assets.store.result import JobKey
from tests.helpers import QUICK, copy_home, query, run
from tests.idat_files import CHIP, load, oracle_scans, scanned

ORACLES = Path(__file__).parents[1] / "oracles"


@pytest.fixture(scope="module")
def oracle(tmp_path_factory):
    layout, signals, scans = scanned(oracle_scans().write(Home(tmp_path_factory.mktemp("oracle"))))
    return layout, signals, scans, normalized(layout, scans)


def normalized(layout, scans):
    frozen = json.loads(json.dumps(normalization.fit(layout, scans)))
    return np.array([normalization.betas(layout, scan, frozen) for scan in scans])


def rows_of(probes, names):
    return [probes.index_of(name) for name in names]


def test_detection_and_normalized_betas_agree_with_r(oracle):
    layout, _, scans, betas = oracle
    expected = json.loads((ORACLES / "idat.json").read_text())
    found = betas[np.ix_(expected["arrays"], rows_of(layout.probes, expected["probes"]))]
    known = ~np.isnan(found)
    assert known.mean() > 0.95
    np.testing.assert_allclose(found[known], np.array(expected["betas"])[known], atol=2e-5)
    for name, values in expected["quality"].items():
        np.testing.assert_allclose([scan.quality[name] for scan in scans], values, atol=1e-5)
    on_y = set(layout.probes[layout.groups["Y"]])
    for i, failed in enumerate(expected["failed"]):
        missing = set(layout.probes.filter(np.isnan(betas[i])))
        assert {p for p in missing if p[0] == "c" and (i < 2 or p not in on_y)} == set(failed)


def test_noob_agrees_with_mepylome(oracle):
    layout, _, scans, _ = oracle
    expected = json.loads((ORACLES / "idat_noob.json").read_text())
    corrected = scans[expected["array"]].corrected
    found = np.hstack([corrected["X"], corrected["Y"]])
    probes = layout.probes[layout.groups["X"].start : layout.groups["Y"].stop]
    assert probes.to_list() == expected["probes"]
    np.testing.assert_allclose(found, expected["signals"], rtol=1e-5)


def test_the_artefact_goes_and_the_biology_stays(tmp_path, monkeypatch):
    scans = DISCOVERY
    layout, signals, processed = scanned(scans.write(Home(tmp_path), gzipped=False))
    rows, betas = layout.probes.arg_sort(), normalized(layout, processed)
    monkeypatch.setattr(funnorm, "N_COMPONENTS", 0)
    after_noob = normalized(layout, processed)[:, rows]
    true = np.array([scans.true_betas(row) for row in range(24)])
    raw, betas = np.array([to_beta(one.in_band) for one in signals])[:, rows], betas[:, rows]
    known, event = ~np.isnan(betas).any(axis=0), ~scans.truth["responder"].to_numpy()

    def artefact(values):
        slopes = np.polyfit(scans.truth["technical"], (values - true)[:, known], 1)[0]
        return np.sqrt(np.mean(slopes**2))

    def effect(values):
        differences = (values[event].mean(axis=0) - values[~event].mean(axis=0))[: CHIP.n_planted]
        return np.nanmean(differences * list(CHIP.planted.values()))

    assert artefact(betas) < artefact(after_noob) / 2
    assert artefact(betas) < artefact(raw) / 4
    assert 0.8 < effect(betas) / effect(true) < 1.1


@pytest.fixture
def small(tmp_path):
    return Scans.of(CHIP, "small", 4, 2).write(Home(tmp_path), gzipped=False)


def files(folder, colour):
    return sorted(folder.rglob(f"*_{colour}.idat*"))


def test_names_nesting_and_packing_change_nothing(small, tmp_path):
    expected = load(small)
    other = Scans.of(CHIP, "small", 4, 2).write(Home(tmp_path / "other"), samples=None)
    for number, pair in enumerate(zip(files(other, "Grn"), files(other, "Red"), strict=True)):
        for path in pair:
            path.rename(other / "idats" / f"GSM{9 - number}_{path.name}")
            (other / "idats" / f"._{path.name}").write_text("left by macOS")
    (other / "samples.csv").rename(other / "idats" / "plate 1.csv")
    _, *rows = CHIP.probes.write_csv().splitlines()
    text = (other / "manifest.csv").read_text()
    (other / "manifest.csv").write_text(text.replace("\n".join(rows), "\n".join(rows[::-1])))
    found = load(other)
    assert found.sheet.equals(expected.sheet)
    np.testing.assert_array_equal(found.matrix.values, expected.matrix.values)


def test_replicate_probes_of_epic_v2_are_averaged(small):
    before = load(small).matrix
    text = (small / "manifest.csv").read_text().replace("\ncg90000001,", "\ncg90000001_TC21,")
    (small / "manifest.csv").write_text(text.replace("\ncg90000002,", "\ncg90000001_TC22,"))
    after = load(small).matrix
    assert after.features[:2] == ["cg90000001", "cg90000003"]
    np.testing.assert_allclose(after.values[0], before.values[:2].mean(axis=0), atol=1e-6)


def test_unmapped_probes_of_epic_v2_reach_no_model(small):
    """With its spellings of chromosomes and addresses."""
    before, name = load(small), pl.col("Name")
    unmapped = pl.when(name == "cg90000002").then(pl.lit("0")).otherwise("CHR")
    probes = CHIP.probes.with_columns(
        pl.col("AddressA_ID", "AddressB_ID").cast(pl.String).str.zfill(10),
        IlmnID=name + "_BC21",
        CHR="chr" + unmapped,
    )
    text = (small / "manifest.csv").read_text()
    (small / "manifest.csv").write_text(text.replace(CHIP.probes.write_csv(), probes.write_csv()))
    after = load(small)
    assert all(check.passed for check in after.checks)
    assert after.details["unwanted"] == before.details["unwanted"] | {
        "unmapped_probes": ["cg90000002"]
    }
    np.testing.assert_allclose(after.matrix.values[2:], before.matrix.values[2:], atol=0.005)


def test_one_file_is_not_an_array(small):
    (small / "cohort.yaml").write_text(f"assay: methylation\ndata: {files(small, 'Grn')[0]}")
    with pytest.raises(InputError, match="Name a folder"):
        load(small)


def test_scans_with_other_addresses_are_aligned(small):
    before, lost = load(small).matrix, CHIP.probes["AddressA_ID"][:3].to_numpy()
    for path in (files(small, "Grn")[1], files(small, "Red")[1]):
        idat = read_idat(path)
        kept = np.flatnonzero(~np.isin(idat.addresses, lost))[::-1]
        path.write_bytes(idat_bytes(idat.addresses[kept], idat.means[kept]))
    after = load(small).matrix
    assert after.features == before.features[3:]
    np.testing.assert_allclose(after.values, before.values[3:], atol=0.02)


def write_other_type(folder):
    for path in (files(folder, "Grn")[1], files(folder, "Red")[1]):
        path.write_bytes(idat_bytes(np.arange(100), np.arange(100)))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda f: files(f, "Red")[1].unlink(), r"R02C01_Red\.idat, is missing"),
        (lambda f: (p := files(f, "Red")[2]).write_bytes(p.read_bytes()[:-9]), "R03C01_Red.*trunc"),
        (write_other_type, r"different array types.*100 addresses: \d+_R02C01_Grn"),
        (lambda f: [files(f, c)[3].unlink() for c in ("Grn", "Red")], "files for small_S0004"),
        (lambda f: shutil.copy(files(f, "Red")[0], f / "idats"), "name the same scan"),
        (lambda f: shutil.copy(*files(f, "Red")[:2]), "not the two channels"),
        (lambda f: shutil.copy(files(f, "Red")[0], files(f, "Grn")[0]), "same intensities"),
        (lambda f: Chip(seed=1).write_manifest(f / "manifest.csv"), "describes another array"),
    ],
)
def test_faults_are_refused_by_name(small, damage, message):
    damage(small)
    with pytest.raises(InputError, match=message):
        load(small)


@pytest.mark.parametrize("level", [0, 300, 65535])
def test_a_blank_array_fails_without_a_crash(small, level):
    for shift, path in enumerate((files(small, "Grn")[1], files(small, "Red")[1])):
        means = np.full(len(CHIP.addresses), max(level - shift, 0))
        path.write_bytes(idat_bytes(CHIP.addresses, means))
    loaded = load(small)
    assert (loaded.signals["failed_share"][1], len(loaded.matrix.samples)) == (1, 3)


def test_like_needs_idat_files_of_the_same_array(small):
    cohort = Project(Home(small.parents[1])).cohorts["small"]
    for details, message in (({}, "from a table"), ({"arrays": {"n_addresses": 622_399}}, "450K")):
        with pytest.raises(InputError, match=message):
            Methylation().load(replace(cohort, like_details=details))


def test_the_sensor_waits_for_a_folder_outside_the_home(tmp_path, monkeypatch):
    home, outside = Home(tmp_path / "home"), tmp_path / "scanner"
    (Scans.of(CHIP, "late", 2, 1).write(home, data=str(outside)) / "idats").rename(outside)
    time.sleep(0.05)  # more than a tick of the file system's clock
    (red := files(outside, "Red")[0]).touch()

    def seen_after(seconds, since=red.stat().st_ctime):  # noqa: B008
        monkeypatch.setattr(arrivals, "time", lambda: since + seconds)
        return arrivals.settled_project(home).cohort_names

    assert (seen_after(arrivals.QUIET_SECONDS - 0.01), seen_after(60)) == ([], ["late"])
    red.unlink()
    assert (seen_after(60), seen_after(arrivals.PATIENCE_SECONDS + 60)) == ([], ["late"])


@pytest.mark.parametrize(
    ("written", "waits"),
    [
        ("idats/.part", True),
        ("idats/.partial/part", True),
        ("idats/linked/part", True),
        ("idats/linked/.part", True),
        ("notes/.part", True),
        ("linked/part", False),
    ],
)
def test_the_sensor_waits_for_a_growing_file_of_any_name(tmp_path, monkeypatch, written, waits):
    home = Home(tmp_path / "home")
    folder = Scans.of(CHIP, "late", 2, 1).write(home)
    for number, link in enumerate(("linked", "idats/linked")):
        (target := tmp_path / str(number)).mkdir()
        (folder / link).symlink_to(target)
    (path := folder / written).parent.mkdir(exist_ok=True)
    path.touch()
    time.sleep(0.05)
    path.write_text("more")  # which changes no folder
    soon = path.stat().st_ctime + arrivals.QUIET_SECONDS - 0.01
    monkeypatch.setattr(arrivals, "time", lambda: soon)
    assert arrivals.settled_project(home).cohort_names == ([] if waits else ["late"])


def with_sexes(scans, sexes):
    column = pl.Series("sex", sexes)
    return replace(
        scans, sheet=scans.sheet.with_columns(column), truth=scans.truth.with_columns(column)
    )


# Rows 0 and 4 swap a woman and a man, rows 2 and 10 two women, and array 7 is dead.
VISITS = with_sexes(
    Scans.of(CHIP, "visits", 6, 3, visits=2), ["female"] * 4 + ["male"] * 4 + ["female"] * 4
)
MIXED = VISITS.with_swap(0, 4).with_swap(2, 10).with_truth(7, brightness=0.0)
DISCOVERY = Scans.of(CHIP, "first", 24, 12)
LATER = Scans.of(CHIP, "later", 12, 6)


def only(scans, name, rows):
    return replace(scans, name=name, sheet=scans.sheet[rows], truth=scans.truth[rows])


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("arrays"))
    DISCOVERY.write(home)
    MIXED.write(home)
    only(MIXED, "sound", [1, 2, 3, 5, 6, 8, 9, 10, 11]).write(home)
    # Its first patient is one of discovery under another id.
    donor = DISCOVERY.truth.row(0, named=True)
    later = with_sexes(LATER, [donor["sex"]] * 12).with_truth(0, donor=donor["donor"])
    later.write(home, like="first")
    only(later, "alone", [3]).write(home, like="later")
    others = dict.fromkeys(("visits", "sound", "alone"), "false")
    settings = QUICK | {"min_abs_log2fc": 0}
    write_study(home, "study", discovery=["first"], validation_where=others, settings=settings)
    run(home)
    assert query(home, "SELECT DISTINCT status FROM cohorts") == [("ready",)]
    return home


def stored(home, cohort):
    result = Catalogue(home.state).latest()[JobKey("raw_cohort", cohort=cohort)]
    return read_matrix(home.root / result.files[0])


def test_swaps_of_sex_and_of_donor_are_caught(finished):
    dropped = "SELECT sample_id, dropped FROM sample_qc WHERE dropped NOT NULL ORDER BY 1"
    assert query(finished, dropped) == [
        ("visits_S0001", "sex mismatch"),
        ("visits_S0005", "sex mismatch"),
        ("visits_S0008", "failed probes"),
    ]
    conflicts = """SELECT right(sample_id, 2), right(other_sample_id, 2), same_donor
        FROM donor_matches WHERE conflict AND cohort = 'visits' AND other_cohort = cohort"""
    assert sorted(query(finished, conflicts)) == [
        ("03", "04", False),
        ("03", "12", True),
        ("04", "11", True),
        ("11", "12", False),
    ]
    alarms = "SELECT check_name FROM checks WHERE cohort = 'first' AND NOT passed"
    assert query(finished, alarms + " AND stage = 'raw_cohort'") == []


def test_a_donor_of_discovery_is_not_validated_on(finished):
    scored = "SELECT DISTINCT patient FROM predictions WHERE cohort = 'later' ORDER BY 1"
    assert [row[0] for row in query(finished, scored)] == LATER.sheet["patient"][1:].to_list()


def test_dropped_arrays_do_not_shape_the_others(finished):
    np.testing.assert_array_equal(*(stored(finished, name).values for name in ("visits", "sound")))


def test_with_like_one_array_gets_the_betas_that_it_gets_among_others(finished):
    among, alone = stored(finished, "later"), stored(finished, "alone")
    rows = np.isin(among.features, alone.features)
    assert rows.mean() > 0.99
    np.testing.assert_array_equal(among.values[rows, 3], alone.values[:, 0])


def test_predict_scores_one_array_as_the_validation_does(finished):
    folder = finished.cohorts / "alone" / "idats"
    found = predict("study", folder, like="first", home=finished.root)
    scored = "SELECT DISTINCT score FROM predictions WHERE patient = 'later_P0004'"
    assert query(finished, scored) == [(pytest.approx(found["score"].item()),)]


def test_a_changed_scan_reloads_its_cohort_and_those_like_it(finished, tmp_path):
    home = copy_home(finished.root, tmp_path)
    for name in ("visits", "sound", "alone"):
        shutil.rmtree(home.cohorts / name)
    (home.studies / "study.yaml").unlink()
    files(home.cohorts / "first", "Red")[0].write_bytes(b"IDAT")
    assert {"raw_cohort[first]", "raw_cohort[later]"} <= run(home)
    messages = dict(query(home, "SELECT cohort, message FROM cohorts"))
    assert "truncated" in messages["first"]
    assert "first was rejected" in messages["later"]
