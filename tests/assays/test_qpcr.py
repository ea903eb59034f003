import shutil

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ibd_assets.assays.qpcr import Qpcr
from ibd_assets.config.cohort import Cohort, CohortConfig
from ibd_assets.config.references import read_references
from ibd_assets.core.errors import InputError

LONG = """sample,gene,ct
S1,GAPDH,18
S1,TNF,31.2
S1,TNF,Undetermined
S1,TNF,31.6
S2,GAPDH,20
S2,TNF,25.5
S3,GAPDH,19
S3,TNF,Undetermined
"""
# S3 lies one below the lowest detected value.
DELTA = {("TNF", "S1"): -13.4, ("TNF", "S2"): -5.5, ("TNF", "S3"): -14.4}


def load_from(folder, data, references=("GAPDH",), aliases=None, **config):
    if aliases:
        (folder / "references.yaml").write_text(f"gene_aliases: {aliases}\n")
    (folder / "cohort.yaml").write_text("assay: qpcr\n")
    config = CohortConfig(assay="qpcr", data=str(data), reference_genes=list(references), **config)
    tables = read_references(folder / "references.yaml")
    return Qpcr().load(Cohort("cohort", folder / "cohort.yaml", config, tables))


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    def write_and_load(text, *references, **config):
        folder = tmp_path_factory.mktemp("qpcr")
        (folder / "data.csv").write_text(text, "utf-8")
        return load_from(folder, "data.csv", *references, **config)

    return write_and_load


def values(matrix):
    return {
        (gene, sample): float(value)
        for gene, row in zip(matrix.features, matrix.values, strict=True)
        for sample, value in zip(matrix.samples, row, strict=True)
        if not np.isnan(value)
    }


def normalize(loaded, like=None):
    return Qpcr().normalize(loaded.matrix, loaded.details, like)


def delta(loaded, like=None):
    # A float32 Ct is good to 2e-6.
    return pytest.approx(values(normalize(loaded, like).matrix), abs=1e-5)


def messages(loaded):
    return {check.name: check.message for check in loaded.checks}


def test_replicates_are_averaged_without_their_non_detects(load):
    loaded = load(LONG)
    assert values(loaded.matrix)["TNF", "S1"] == pytest.approx(31.4)
    assert ("TNF", "S3") not in values(loaded.matrix)
    assert "left 1 undetected wells" in messages(loaded)["undetected_wells"]
    assert "TNF in S3" in messages(loaded)["not_detected"]
    assert delta(loaded) == DELTA


@pytest.mark.parametrize("word", ["No Ct", "ND", "n.d.", ">40", "40", "40.00", "0", "-1", "999"])
def test_spellings_of_a_non_detect(load, word):
    assert delta(load(LONG.replace("Undetermined", word))) == DELTA


@pytest.mark.parametrize(
    "text",
    [
        LONG.replace(",", ";").replace(".", ","),
        "Run 7\n\n" + LONG.replace("S2,GAPDH", "\nsample,gene,ct\nS2,GAPDH") + "\nExported today\n",
        LONG + "NTC,TNF,Undetermined\nH2O,GAPDH,38.5\nStd 1,TNF,12.5\n",
        "id,GAPDH,TNF\nS1,18,31.2\nS1,,31.6\nS2,20,25.5\nS3,19,Undetermined\n",
        "id,GAPDH,TNF,TNF\nS1,18,31.2,31.6\nS2,20,25.5,\nS3,19,40,ND\n",
        "sample,gene,Ct 1,Ct 2,Ct mean\nS1,GAPDH,18,,9\nS1,TNF,31.2,31.6,9\nS2,GAPDH,20,20,9\n"
        "S2,TNF,25,26,9\nS3,GAPDH,19,19,9\nS3,TNF,ND,ND,9\n",
        "id,visit,GAPDH,TNF\nS1,W0,18,31.2\nS1,,,31.6\nS2,W8,20,25.5\nS3,W0,19,ND\nH2O,a,ND,ND\n"
        "H2O,b,ND,ND\n",
        "TNF,gapdh,sample\n31.4,18,S1\n25.5,20,S2\nND,19,S3\n",
        "gene,S1,S1,S2,S3\nGAPDH,18,18,20,19\nTNF,31.2,31.6,25.5,Undetermined\n",
        "* Chemistry = TAQMAN\n[Results]\nWell\tOmit\tSample Name\tTarget Name\tTask\tC\u0442\n"
        "1\tfalse\tS1\tGAPDH\tUNKNOWN\t18\n2\tfalse\tS1\tTNF\tUNKNOWN\t31,400\n"
        "3\tfalse\tS2\tGAPDH\tUNKNOWN\t20\n4\tfalse\tS2\tTNF\tUNKNOWN\t25,500\n"
        "5\ttrue\tS2\tTNF\tUNKNOWN\t35\n6\tfalse\tS3\tGAPDH\tUNKNOWN\t19\n"
        "7\tfalse\tS3\tTNF\tUNKNOWN\tNaN\n8\tfalse\tS3\tTNF\tNTC\t37\n\nAnalysis Type\tSingleplex\n"
        "[Amplification Data]\nWell\tCycle\tRn\n1\t1\t0.5\n",
    ],
)
def test_layouts_give_the_same_values(load, text):
    assert delta(load(text)) == DELTA


@given(st.permutations(LONG.splitlines()[1:]))
def test_the_order_of_wells_does_not_matter(load, rows):
    shuffled, clean = load("\n".join(["sample,gene,ct", *rows])), load(LONG)
    assert (values(shuffled.matrix), shuffled.details) == (values(clean.matrix), clean.details)


def test_names_that_only_resemble_a_column_or_a_control(load):
    assert delta(load("sample,GAPDH,CP\nRT-12,18,25\n")) == {("CP", "RT-12"): -7}


def test_features_and_aliases_name_the_genes_but_a_dye_is_no_alias(tmp_path):
    (tmp_path / "aliases.csv").write_text("alias,symbol\nFAM,USP9X\nIL8,CXCL8\nGAPD,GAPDH\n")
    (tmp_path / "dyes.csv").write_text("dye,gene\nFAM,TNF\nVIC,GAPDH\n")

    def genes(target, reference, **config):
        (tmp_path / "data.csv").write_text(f"id,{reference},{target}\nS1,18,25\n")
        loaded = load_from(tmp_path, "data.csv", [reference], aliases="aliases.csv", **config)
        return normalize(loaded).matrix.features

    assert genes("IL8", "GAPD") == ["CXCL8"]
    assert genes("FAM", "VIC") == ["FAM"]
    assert genes("FAM", "VIC", features="dyes.csv") == ["TNF"]


def test_parquet(tmp_path):
    pl.read_csv(LONG.encode()).write_parquet(tmp_path / "data.parquet")
    assert delta(load_from(tmp_path, "data.parquet")) == DELTA


def test_not_measured_is_not_taken_for_not_detected(load):
    loaded = load(LONG + "S1,OSM,22\nS2,OSM,NA\n")
    assert delta(loaded) == DELTA | {("OSM", "S1"): -4}


def test_a_sample_without_its_reference_has_no_delta_ct(load):
    loaded = load(LONG + "S4,GAPDH,Undetermined\nS4,TNF,22\n")
    assert delta(loaded) == DELTA
    assert "S4" in messages(loaded)["samples_without_delta_ct"]


def test_several_references_are_averaged(load):
    loaded = load("id,GAPDH,ACTB,TNF\nS1,18,21,25\nS2,18,ND,25\n", ["GAPDH", "ACTB"])
    assert delta(loaded) == {("TNF", "S1"): -5.5}


def test_like_gives_its_floor_to_a_gene_that_was_never_detected_here(load):
    state = normalize(load(LONG)).state
    assert delta(load("id,GAPDH,TNF\nP,17.5,Undetermined\n"), state) == {("TNF", "P"): -14.4}
    with pytest.raises(InputError, match="same `reference_genes`"):
        normalize(load("id,ACTB,TNF\nP,17.5,25\n", ["ACTB"]), state)


def test_clinical_columns_go_to_the_sheet(load):
    rows = "".join(f"S{i},{20 + i},{i % 2},{9 + i},18.5,2{i}.5\n" for i in range(6))
    loaded = load("sample,age,healed,nancy,GAPDH,TNF\n" + rows)
    assert loaded.matrix.features == ["GAPDH", "TNF"]
    assert loaded.sheet["healed"].to_list() == [0, 1] * 3
    text = "sample,arm,gene,ct\nS1,a,GAPDH,18\nS1,a,TNF,25\nS2,b,GAPDH,18\nS2,b,TNF,24\n"
    assert load(text, samples="data.csv").sheet["arm"].to_list() == ["a", "b"]


@pytest.mark.parametrize(
    ("text", "references", "cause"),
    [
        (LONG, [], r"reference_genes: \[GAPDH\]"),
        (LONG, ["GADPH"], "Did you mean 'GAPDH'"),
        (LONG.replace("25.5", "2S.5"), ["GAPDH"], "line 7, column 'ct': '2S.5' is not a Ct"),
        (LONG.replace("25.5", "-3.5"), ["GAPDH"], "is not a Ct"),
        (LONG.replace("25.5", "25,5"), ["GAPDH"], "line 7: the header has 3 cells"),
        (LONG + "S4,TN", ["GAPDH"], "truncated"),
        (LONG.replace("S2,TNF", "S2,Tnf"), ["GAPDH"], "differ only in case"),
        (LONG.replace("S2,TNF", "S2,TNF."), ["GAPDH"], "or punctuation"),
        (LONG.replace("TNF", "2-Sep"), ["GAPDH"], "date"),
        ("patient,week,GAPDH,TNF\nP1,0,18.5,25.5\nP1,14,18.5,26.1\n", ["GAPDH"], "'week'.*of P1"),
        (
            "patient,Time point,gene,ct\nP1,pre,GAPDH,18\nP1,pre,TNF,25\nP1,post,TNF,26\n",
            ["GAPDH"],
            "averaged as replicates",
        ),
    ],
)
def test_refusals(load, text, references, cause):
    with pytest.raises(InputError, match=cause):
        load(text, references)


def test_biorad_export(shared, tmp_path):
    loaded = load_from(tmp_path, shared / "data/qpcr/biorad_cfx_cq_results.csv", ["VIC"])
    assert loaded.matrix.values.shape == (2, 12)
    assert values(normalize(loaded).matrix)["FAM", "M3905 R Ctx"] == pytest.approx(
        -0.0396, abs=5e-5
    )


def test_rotor_gene_exports_in_one_folder(shared, tmp_path):
    (tmp_path / "runs").mkdir()
    for file in shared.glob("data/qpcr/rotorgene_*"):
        shutil.copyfile(file, tmp_path / "runs" / file.name)
    loaded = load_from(tmp_path, "runs", ["28S"])
    assert (loaded.matrix.features, len(loaded.matrix.samples)) == (["28S", "ACTB"], 12)
    assert values(normalize(loaded).matrix)["ACTB", "NK1"] == pytest.approx(-4.01, abs=1e-5)


def test_a_folder_is_read_through_links_and_without_its_hidden_folders(tmp_path):
    for folder, gene, ct in (
        ("runs", "GAPDH", 20),
        ("linked", "TNF", 25),
        ("runs/.old", "TNF", 35),
    ):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / f"{gene}.csv").write_text(f"Name,Ct\nS1,{ct}\n")
    (tmp_path / "runs/more").symlink_to(tmp_path / "linked")
    assert values(load_from(tmp_path, "runs").matrix) == {("GAPDH", "S1"): 20, ("TNF", "S1"): 25}


def test_quantstudio_export(shared, tmp_path):
    export = shared / "data/qpcr/quantstudio7_results_only.txt"
    with pytest.raises(InputError, match="no gene besides 3'UTR"):
        load_from(tmp_path, export, ["3'UTR"])
    (tmp_path / "runs").mkdir()
    shutil.copyfile(export, tmp_path / "runs/plate.txt")
    (tmp_path / "runs/GAPDH.csv").write_text("Name,Ct\n5000018696625,20\n")
    loaded = load_from(tmp_path, "runs")
    # The instrument's own mean, which it rounds to three decimals.
    assert values(loaded.matrix)["3'UTR", "5000018696625"] == pytest.approx(25.612, abs=1e-3)
    assert "left out 6 wells" in messages(loaded)["standard_wells"]
