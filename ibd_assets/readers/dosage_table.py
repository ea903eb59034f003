"""A table of ALT dosages, with a row for each variant and a column for each sample."""

import re
from collections.abc import Iterator

import numpy as np
import polars as pl

from ibd_assets.core.checks import Check, note
from ibd_assets.core.errors import InputError, listing
from ibd_assets.readers.cells import looks_numeric, plain_name
from ibd_assets.readers.columns import samples_in_rows, value_columns
from ibd_assets.readers.table import Table
from ibd_assets.readers.variants import COLUMNS, Batch, Genotypes

_NO_CALL = -1
# Each matches a name in lower case, without its punctuation.
_ROLES = {
    "id": r"id|rsid|(snp|var|variant|marker)(id|name)?|feature",
    "chromosome": r"chr(om(osome)?)?",
    "position": r"pos(ition)?|bp",
    "ref": r"(ref(erence)?|other|noneffect)(allele)?",
    "alt": r"(alt(ernat(iv)?e)?|effect)(allele)?",
    "counted": r"counted(allele)?",
}
_STATISTIC = r"cm|qual|filter|info|format|[me]?af|(alt|ref)?freqs?|ac|an|rsq|dr2"


def read_dosage_table(table: Table, sheet_ids: list[str] | None) -> Genotypes:
    names = [plain_name(name) for name in table.header]
    if "iid" in names or samples_in_rows(table, sheet_ids):
        raise InputError(
            f"{table.source}: the rows are samples. Transpose the table, so that each row is a "
            "variant, or name the VCF, .bed or .pgen file that it came from."
        )
    roles = {
        role: at
        for role, pattern in _ROLES.items()
        for at, name in reversed(list(enumerate(names)))
        if re.fullmatch(pattern, name)
    }
    described = set(roles.values())
    numbers = any(looks_numeric(row[table.id_column]) for row in table.first_rows)
    if numbers and described and table.id_column not in described:  # a sample stands first
        table.id_column = min(described)
    elif table.id_column not in described:
        roles.setdefault("id", table.id_column)
    if "counted" in roles:  # PLINK's .traw calls the other allele ALT
        other = {"ref": roles["alt"]} if "alt" in roles else {}
        roles |= other | {"alt": roles.pop("counted")}
    known = set(sheet_ids or ())
    columns = [
        at
        for at in value_columns(table, known)
        if at not in described
        and table.header[at]
        and (table.header[at] in known or not re.fullmatch(_STATISTIC, names[at]))
    ]
    if not columns or table.header[table.id_column] in known:
        raise InputError(
            f"{table.place(table.header_line)}: a dosage table needs a header row, the variants' "
            "ids or CHROM, POS, REF and ALT, and then a column of numbers for each sample."
        )
    used = {*columns, *roles.values()}
    others = [name for at, name in enumerate(table.header) if name and at not in used]
    message = f"{table.source}: these columns were not read: {listing(others, 20)}."
    checks = [note("other_columns", message)] if others else []
    samples = [table.header[at] for at in columns]
    return Genotypes(samples, _batches(table, columns, roles, checks), checks=checks)


def _batches(
    table: Table, columns: list[int], roles: dict[str, int], checks: list[Check]
) -> Iterator[Batch]:
    table.label_columns = list(roles.values())
    for batch in table.numbers(columns):
        absent = {name: pl.lit(None, pl.String) for name in COLUMNS if name not in roles}
        variants = pl.DataFrame(dict(zip(roles, batch.labels, strict=True))).with_columns(**absent)
        yield variants, np.where(batch.values == _NO_CALL, np.float32(np.nan), batch.values)
    checks += table.checks() + table.check_end()
