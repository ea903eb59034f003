import polars as pl
import pytest

from ibd_assets.config.cohort import Source
from ibd_assets.core.errors import InputError
from ibd_assets.interpretation.cpg_genes import cpg_genes
from ibd_assets.readers.enhancers import read_enhancers


def enhancers(tmp_path, text):
    (tmp_path / "enhancers.csv").write_text(text)
    return read_enhancers(Source(tmp_path / "enhancers.csv"))


def test_a_cpg_has_the_genes_of_its_manifest_and_of_its_enhancers(tmp_path):
    manifest = pl.DataFrame(
        {
            "probe": ["before", "first", "elsewhere", "last", "nowhere"],
            "chromosome": ["1", "1", "2", "1", None],
            "position": [100, 101, 150, 200, None],
            "genes": [[], ["TNF"], ["OSM"], [], []],
        }
    )
    regions = enhancers(tmp_path, "Chr,Start,End,Gene\nchr1,100,200,TNF;IL6\nchr2,1,200,.\n")
    assert cpg_genes(manifest, regions)["feature", "gene", "source"].rows() == [
        ("before", None, None),
        ("elsewhere", "OSM", "manifest"),
        ("first", "IL6", "enhancer"),
        ("first", "TNF", "manifest"),
        ("last", "IL6", "enhancer"),
        ("last", "TNF", "enhancer"),
        ("nowhere", None, None),
    ]
    assert cpg_genes(manifest.clear(), regions).is_empty()
    assert cpg_genes(manifest.tail(1), regions)["gene"].to_list() == [None]
    assert cpg_genes(manifest, regions.clear()).equals(cpg_genes(manifest, None))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("chr,start,gene\n1,5,TNF\n", "no column end"),
        ("chr,start,end,gene\n1,x,9,TNF\n", "2: start"),
    ],
)
def test_a_bad_table_of_enhancers_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        enhancers(tmp_path, text)
