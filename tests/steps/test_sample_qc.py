from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy import stats

from ibd_assets.assays.base import Loaded
from ibd_assets.assays.methylation import Methylation
from ibd_assets.assays.methylation_qc import failed_arrays, judge
from ibd_assets.assays.stated import stated_age, stated_sex
from ibd_assets.config.cohort import Cohort, CohortConfig
from ibd_assets.config.home import Home
from ibd_assets.core.errors import InputError
from ibd_assets.core.matrix import Matrix
from ibd_assets.simulate.cohorts import write_study, write_yaml
from ibd_assets.simulate.methylation import Methylome
from ibd_assets.stats.donors import agreement, call_genotypes
from ibd_assets.stats.icc import icc
from tests.helpers import QUICK, copy_home, query, run

TRUTH = Methylome(120, 10, 0.2)
SHAPES = np.array([(2.21, 38.04), (80.83, 84.41), (40.64, 3.32)])
DONORS = np.random.default_rng(0).binomial(2, 0.45, (59, 400))
QC_CHECKS = """('detection', 'intensity', 'sex', 'age', 'one_patient_per_donor',
    'one_donor_per_patient', 'patients_across_cohorts', 'complete_arrays')"""


def snp_betas(donors, seed):
    return np.random.default_rng(seed).beta(*SHAPES[DONORS[:, donors]].transpose(2, 0, 1))


def typed(name, donors, patients=None, **columns):
    """A cohort with a fresh measurement of each donor. Odd donors respond."""
    donors = np.array(donors)
    cohort = TRUTH.cohort(name, len(donors), int((donors % 2 == 0).sum()))
    order = np.empty(len(donors), int)
    order[np.argsort(donors % 2, stable=True)] = cohort.sheet["responder"].arg_sort()
    values = np.vstack([cohort.matrix.values[:, order], snp_betas(donors, list(name.encode()))])
    features = [*TRUTH.cpgs, *(f"rs{1000 + n}" for n in range(len(DONORS)))]
    sheet = cohort.sheet.with_columns(responder=donors % 2 == 1, **columns)
    if patients:
        sheet = sheet.with_columns(patient=pl.Series([f"P{n}" for n in patients]))
    return replace(cohort, matrix=Matrix(features, cohort.matrix.samples, values), sheet=sheet)


def raw_signals(ids, female):
    rng = np.random.default_rng(1)
    return pl.DataFrame(
        {
            "sample_id": ids,
            "median_log2_m": rng.normal(11.7, 0.2, len(ids)),
            "median_log2_u": rng.normal(11.3, 0.2, len(ids)),
            "failed_share": rng.uniform(0, 0.005, len(ids)),
            "x_log2_intensity": rng.normal(12.6, 0.1, len(ids)) + 0.7 * female,
            "y_log2_intensity": rng.normal(12.8, 0.2, len(ids)) - 4.3 * female,
        }
    )


def write_home(root):
    home = Home(root)
    typed("a", range(24)).write(home)
    typed("b", [*range(24, 42), 0, 1]).write(home)
    typed("new", [*range(50, 70), 2, 3, 24]).write(home)
    typed("smaller", [*range(70, 84), 50]).write(home)
    # Its first two samples have changed places since `first`.
    typed("first", range(100, 110), range(10)).write(home)
    typed("second", [101, 100, *range(102, 110)], range(10)).write(home)
    typed("strangers", range(110, 120), range(10)).write(home)
    # Two visits each, and the second ones of P0 and P2 have changed places.
    typed("visits", [*range(120, 126), 122, 121, 120, 123, 124, 125], [*range(6)] * 2).write(home)
    female = np.arange(20) % 2 == 0
    gender = pl.Series(["Male", "female", *["FEMALE", " m"] * 9])
    raw = typed("raw", range(130, 150), gender=gender)
    replace(raw, sheet=raw.sheet.drop("sex")).write(home, columns={"sex": "gender"})
    signals = raw_signals([*raw.matrix.samples, "raw_S9999"], np.append(female, True))
    signals[20, "failed_share"], signals[4, "failed_share"] = 0.4, 0.06
    signals[5, "median_log2_m"] = 9
    settings = QUICK | {"min_abs_log2fc": 0.05}
    left_out = dict.fromkeys(["first", "second", "strangers", "visits", "raw"], "false")
    write_study(home, "cohorts", discovery=["a", "b"], settings=settings, validation_where=left_out)
    run_with(home, raw=signals)
    return home


def run_with(home, **signals):
    """As if these cohorts had been read from IDAT files."""
    load = Methylation.load

    def with_signals(self, cohort):
        return replace(load(self, cohort), signals=signals.get(cohort.name))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Methylation, "load", with_signals)
        run(home)


@pytest.fixture(scope="module")
def qc_home(tmp_path_factory):
    return write_home(tmp_path_factory.mktemp("qc"))


def alarms(home):
    sql = f"SELECT subject, check_name FROM checks WHERE NOT passed AND check_name IN {QC_CHECKS}"
    return set(query(home, sql))


def test_only_what_was_planted_raises_an_alarm(qc_home):
    assert alarms(qc_home) == {
        *(("raw", name) for name in ("detection", "intensity", "sex")),
        *(("visits", name) for name in ("one_patient_per_donor", "one_donor_per_patient")),
        ("donor_matches", "patients_across_cohorts"),
    }


def test_swapped_sexes_and_failed_arrays_are_dropped_and_named(qc_home):
    dropped = dict(query(qc_home, "SELECT sample_id, dropped FROM sample_qc WHERE dropped NOTNULL"))
    assert dropped == {
        **dict.fromkeys(["raw_S0001", "raw_S0002"], "sex mismatch"),
        **dict.fromkeys(["raw_S0005", "raw_S9999"], "failed probes"),
    }
    named = str(query(qc_home, "SELECT message FROM checks WHERE check_name = 'dropped_samples'"))
    assert all(name in named for name in dropped)
    found = query(
        qc_home,
        "SELECT sample_id, value FROM normalized JOIN samples USING (cohort, sample_id)"
        " WHERE cohort = 'raw' AND feature = ?",
        TRUTH.cpgs[7],
    )
    written = typed("raw", range(130, 150)).matrix
    pairs = zip(written.samples, written.values[7], strict=True)
    kept = {name: value for name, value in pairs if name not in dropped}
    assert dict(found) == pytest.approx(kept, abs=1e-4)


def test_swapped_donors_are_caught_both_ways(qc_home):
    sql = """SELECT cohort, other_cohort, patient, other_patient, same_donor FROM donor_matches
        WHERE conflict"""
    assert set(query(qc_home, sql)) == {
        (*cohorts, one, other, one != other)
        for cohorts, swapped in (
            (("visits", "visits"), ("P0", "P2")),
            (("first", "second"), ("P0", "P1")),
        )
        for one in swapped
        for other in swapped
    }
    patients = "SELECT DISTINCT patient FROM samples WHERE cohort = 'visits' ORDER BY ALL"
    assert query(qc_home, patients) == [("P0",), ("P1",), ("P3",), ("P4",), ("P5",)]


def test_a_donor_is_learned_from_validated_on_and_pooled_once(qc_home):
    assert not query(qc_home, "FROM normalized WHERE feature LIKE 'rs%'")
    assert query(qc_home, "SELECT n_patients FROM models WHERE model = 'main'") == [(42,)]
    found = query(qc_home, "SELECT cohort, n_patients, n_excluded FROM validations ORDER BY 1")
    assert found == [("new", 20, 3), ("smaller", 15, 0)]
    pooled = query(qc_home, "SELECT cohort, pooled FROM pooled_cohorts")
    assert dict(pooled) == {"new": True, "smaller": False}


def test_pages_come_and_go_with_their_cohorts(qc_home, tmp_path):
    home = copy_home(qc_home.root, tmp_path)
    folder = home.reports / "cohorts"
    assert "raw_S9999" in (folder / "raw.qc.html").read_text()
    typed("<late> #1", [*range(160, 169), 110]).write(home)
    (home.cohorts / "smaller" / "samples.csv").unlink()
    (home.cohorts / "visits").rename(tmp_path / "visits")
    pages = {job for job in run(home) if job.startswith("cohort_report")}
    assert pages == {f"cohort_report[{name}]" for name in ("<late> #1", "strangers", "new")}
    assert not any((folder / f"{name}.qc.html").exists() for name in ("smaller", "visits"))
    assert (folder / "index.html").exists()  # of the study called cohorts
    assert "<late>" not in (folder / "strangers.qc.html").read_text()
    assert 'href="./cohorts/%3Clate%3E%20%231.qc.html"' in (home.reports / "index.html").read_text()


def test_the_page_draws_its_plots_on_a_phone(qc_home, page):
    page.set_viewport_size({"width": 390, "height": 2400})
    page.goto((qc_home.reports / "cohorts/raw.qc.html").as_uri())
    page.locator("#plots").scroll_into_view_if_needed()
    page.locator("#plots svg.marks").nth(3).wait_for()
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_agreement_follows_its_formula():
    betas = np.random.default_rng(2).uniform(size=(59, 2))
    betas[:50] = snp_betas([0, 1], 0)[:50]
    densities = [stats.beta.pdf(betas, *shape) for shape in SHAPES]
    joint = np.array([0.282, 0.433, 0.285])[:, None, None] * densities
    clear = 0.9335 * joint.sum(axis=0) / (0.9335 * joint.sum(axis=0) + 0.0665)
    same = (joint / joint.sum(axis=0)).prod(axis=2).sum(axis=0)
    found = agreement(*[call_genotypes(betas)] * 2)[0, 1]
    assert found == pytest.approx(np.average(same, weights=clear.prod(axis=1)), abs=1e-6)


def test_donors_are_matched_alike_in_blocks_of_any_size(tmp_path, monkeypatch):
    ids, snps = list("abcdefg"), [f"rs{1000 + n}" for n in range(len(DONORS))]
    sheet = pl.DataFrame({"sample_id": ids, "patient": list("PQRSPQT")})
    loaded = Loaded(Matrix(snps, ids, snp_betas([0, 1, 2, 3, 0, 4, 3], 0)), sheet, [])
    cohort = Cohort("a", tmp_path / "cohort.yaml", CohortConfig(assay="methylation", data="."))
    whole = judge(cohort, loaded, sheet)
    monkeypatch.setattr("ibd_assets.assays.methylation_qc.rows_in_block", lambda _: 2)
    parts = judge(cohort, loaded, sheet)
    assert_frame_equal(parts.samples, whole.samples)
    assert_frame_equal(parts.donor_matches, whole.donor_matches)
    pairs = parts.donor_matches["sample_id", "other_sample_id", "conflict"].rows()
    assert pairs == [("a", "e", False), ("b", "f", True), ("d", "g", True)]


def test_strangers_empty_arrays_and_few_snps_never_match():
    one, other = (snp_betas(np.arange(400), seed) for seed in (1, 2))
    assert ((agreement(call_genotypes(one), call_genotypes(other)) > 0.9) == np.eye(400)).all()
    for betas in (np.full((59, 2), 0.5), np.zeros((59, 2)), one[:20, :2], one[:, :2] * np.nan):
        assert np.isnan(agreement(*[call_genotypes(betas)] * 2)).all()


@pytest.mark.parametrize(
    ("female", "male"),
    [
        *(("F", "M"), ("female ", "Male"), ("Woman", "man"), ("XX", "XY"), ("w", "m"), ("M", "H")),
        *(("Frau", "Mann"), ("Féminin", "Masculin"), ("femenino", "masculino")),
        *((2, 1), (1, 2), (0, 1), (1.0, 0.0), (True, False)),
    ],
)
def test_any_spelling_of_sex_shows_a_swap(female, male):
    written = pl.Series([female, female, female, male, male, None])
    sex, checks = stated_sex("here", written, pl.Series(list("FFMMMF")))
    assert sex.to_list() == [*"FFFMM", None]
    assert all(check.passed for check in checks)


def test_what_cannot_be_read_is_not_judged():
    sex, [check] = stated_sex("here", pl.Series(["F", "unknown", "K"]), pl.Series(list("FMM")))
    assert (sex.to_list(), check.passed) == (["F", None, None], False)
    assert "is k are" in check.message
    ages = pl.Series(["41", "41,5", "41 years", "41y", "40-49", "6 months", "-9"])
    assert stated_age(ages).to_list() == [41, 41.5, 41, 41, None, None, None]


def test_a_cohort_without_a_sound_sample_is_refused(tmp_path):
    ids = ["s1", "s2"]
    signals = raw_signals(ids, np.array([True, True]))
    with pytest.raises(InputError, match="on every array"):
        failed_arrays("here", signals.with_columns(failed_share=0.5))
    sheet = pl.DataFrame({"sample_id": ids, "patient": ids, "Gender": ["M", "M"]})
    loaded = Loaded(Matrix(["cg1"], ids, np.ones((1, 2), "f")), sheet, [], signals=signals)
    cohort = Cohort("a", tmp_path / "cohort.yaml", CohortConfig(assay="methylation", data="."))
    with pytest.raises(InputError, match="no sample is left"):
        judge(cohort, loaded, sheet)


def write_real_home(root, folder):
    def read(name):
        return pl.read_csv(folder / f"{name}.csv.gz", null_values="NA", infer_schema_length=None)

    def add(name, data, sheet=None, **config):
        (place := home.cohorts / name).mkdir(parents=True)
        if sheet is not None:
            sheet.write_csv(place / "samples.csv")
            config["samples"] = "samples.csv"
        config |= {"assay": "methylation", "data": str(folder / f"{data}_betas.csv.gz")}
        write_yaml(place / "cohort.yaml", config)

    home = Home(root)
    write_yaml(home.references, {"clock": str(folder / "horvath2013_biolearn.csv")})
    women = pl.read_csv(folder / "GSE81961_samples.csv").sort("geo_accession")
    women = women.rename({"gender": "sex", "age (yr)": "age"})
    add("women", "GSE81961", women)
    add("aged", "GSE81961", women.with_columns(age=pl.col("age") + 40 * (pl.row_index() == 0)))
    melon = read("melon_450k_pheno").select("sample", "sex")
    add("melon", "melon_450k", melon)
    order = [4, 1, 2, 3, 0, *range(5, 12)]
    patients = [0, 1, 1, *range(3, 12)]
    add(
        "swapped",
        "melon_450k",
        melon.with_columns(melon["sex"][order], patient=pl.Series(patients)),
    )
    add("arthritis", "GSE42861_3000x100", read("GSE42861_3000x100_pheno"))
    add("replicates", "GSE55763_replicates")

    m, u = (read(f"melon_450k_{name}") for name in ("meth", "unmeth"))
    ids, chromosome = m.columns[1:], dict(read("melon_450k_probes")[:, :2].rows())
    on = np.array([str(chromosome.get(probe)) for probe in m[:, 0]])
    m, u = m[ids].to_numpy(), u[ids].to_numpy()
    medians = {"median_log2_m": m, "median_log2_u": u}
    medians |= {f"{name.lower()}_log2_intensity": (m + u)[on == name] for name in "XY"}
    medians = {name: np.log2(np.nanmedian(values, axis=0)) for name, values in medians.items()}
    melon = pl.DataFrame({"sample_id": ids, "failed_share": np.isnan(m).mean(axis=0), **medians})
    women = read("GSE81961_minfi_qc").select(
        sample_id="SampleID",
        median_log2_m="mMed",
        median_log2_u="uMed",
        x_log2_intensity="xMed",
        y_log2_intensity="yMed",
        failed_share=0,
    )
    run_with(home, melon=melon, swapped=melon, women=women)
    return home


def test_real_samples_raise_the_planted_alarms_and_one_on_age(shared, tmp_path):
    home = write_real_home(tmp_path, shared / "data/methylation")
    assert alarms(home) == {
        ("aged", "age"),
        ("women", "age"),
        ("swapped", "sex"),
        ("swapped", "one_donor_per_patient"),
    }
    # One woman is a true outlier: her published epigenetic age lies even farther off.
    far = "SELECT sample_id, stated_age FROM sample_qc WHERE abs(stated_age - epigenetic_age) > 10"
    assert set(query(home, far)) == {("GSM2178688", 41.66), ("GSM2178655", 68)}
    published = pl.read_csv(shared / "data/methylation/GSE81961_published_dnamage.csv.gz")
    assert 41.66 - published.filter(SampleID="GSM2178688")["DNAmAge"].item() > 15
    counts = """SELECT cohort, count(*), count(dropped), count(predicted_sex),
        count(stated_age - epigenetic_age), count(agreement_other_patients)
        FROM sample_qc GROUP BY ALL"""
    assert set(query(home, counts)) == {
        ("women", 40, 0, 40, 40, 0),
        ("aged", 40, 0, 0, 40, 0),
        ("melon", 12, 0, 12, 0, 12),
        ("swapped", 12, 2, 12, 0, 10),
        ("arthritis", 100, 0, 0, 0, 0),
        ("replicates", 72, 0, 0, 0, 0),
    }

    pairs = pl.read_csv(shared / "data/methylation/GSE55763_inferred_pairs.csv")
    ages = dict(query(home, "SELECT sample_id, epigenetic_age FROM sample_qc"))
    assert icc(np.vectorize(ages.get)(pairs.to_numpy())) == pytest.approx(
        (0.94, 0.89, 0.97), abs=0.005
    )
    assert ages["GSM2178688"] == pytest.approx(26.1, abs=0.05)
    closest = "SELECT max(agreement_other_patients) FROM sample_qc WHERE cohort = 'melon'"
    assert query(home, closest)[0][0] == pytest.approx(0.57, abs=0.005)


def test_the_iccs_of_real_replicates_are_those_of_the_docs(shared):
    folder = shared / "data/methylation"
    betas = pl.read_csv(folder / "GSE55763_replicates_betas.csv.gz", null_values="NA")
    pairs = pl.read_csv(folder / "GSE55763_inferred_pairs.csv")
    first, second = (betas[side.to_list()].to_numpy() for side in pairs)
    varied = np.nanstd(first, axis=1) > 0.05
    paired, mixed = (
        np.array([icc(cpg).value for cpg in np.stack([first, other], axis=2)], float)
        for other in (second, np.roll(second, 18, axis=1))
    )
    medians = [np.nanmedian(values) for values in (paired, paired[varied], mixed[varied])]
    assert (varied.sum(), *medians) == pytest.approx((1047, 0.74, 0.94, -0.03), abs=0.005)
