"""Finds the samples, and so the patients, that stand in two places."""

import json
import re
import zlib
from collections.abc import Callable, Hashable, Iterable
from io import BytesIO
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet

from ibd_assets.core.matrix import Matrix
from ibd_assets.stats.copies import find_copies
from ibd_assets.stats.donors import SAME_DONOR, agreement, call_genotypes
from ibd_assets.stats.genotype_copies import same_person
from ibd_assets.steps.job import Context
from ibd_assets.store.matrices import read_matrix

SKETCH_FEATURES = 2000
_ENOUGH_SHARED = 1000
_SEARCH_VERSION = 1
# Any other id, such as S1, means something only inside its cohort.
_ARCHIVE_ID = re.compile(r"(GSM|[SED]RR|SAM[NED]A?)\d{4,}")

SamplePairs = list[tuple[str, str]]


def sketch(matrix: Matrix, loci: NDArray[np.int64] | None = None) -> Matrix:
    """The features whose names hash lowest: much the same ones in any two large cohorts."""
    hashes = np.fromiter((zlib.crc32(name.encode()) for name in matrix.features), np.uint32)
    order = np.argsort(hashes, kind="stable")
    if loci is not None:
        found, firsts = np.unique(loci[order], return_index=True)
        order = order[np.sort(firsts[found >= 0])]
    rows = np.sort(order[:SKETCH_FEATURES])
    return Matrix([matrix.features[row] for row in rows], matrix.samples, matrix.take(rows))


def pack(matrix: Matrix) -> bytes:
    buffer = BytesIO()
    np.savez(buffer, features=matrix.features, samples=matrix.samples, values=matrix.values)
    return buffer.getvalue()


def stored_matrix(context: Context, cohort: str, payload: str) -> Matrix:
    """One that the cohort's load has packed."""
    data = context.catalogue.payload(context.of_cohort("raw_cohort", cohort), payload)
    stored = np.load(BytesIO(data))
    return Matrix(stored["features"].tolist(), stored["samples"].tolist(), stored["values"])


def copies_within(sketched: Matrix, kind: str) -> SamplePairs:
    samples = sketched.samples
    return [(samples[i], samples[j]) for i, j in _search(sketched.values, None, kind)]


def _search(
    a: NDArray[np.float32], b: NDArray[np.float32] | None, kind: str | None
) -> list[tuple[int, int]]:
    if kind == "variant":
        return sorted(same_person(a, b))
    return [(copy.a, copy.b) for copy in find_copies(a, b)]


def groups[T: Hashable](pairs: Iterable[tuple[T, T]]) -> list[set[T]]:
    """The sets of things that `pairs` link, directly or through others."""
    linked = DisjointSet()
    for a, b in pairs:
        linked.add(a)
        linked.add(b)
        linked.merge(a, b)
    return [group for group in linked.subsets() if len(group) > 1]


def copies_between(
    context: Context, pairs: list[tuple[str, str]]
) -> dict[tuple[str, str], SamplePairs]:
    """For each pair of loaded cohorts, the samples of the first with their copies in the second.

    Another sample of the same donor counts as a copy, where genotyping probes show it.
    """
    raw = {name: context.of_cohort("raw_cohort", name) for name in {*chain(*pairs)}}

    def compare(a: str, b: str, sketches: dict[str, Matrix]) -> SamplePairs:
        small, large = sorted(sketches, key=lambda name: raw[name].summary["n_features"])
        shared = set(sketches[a].features) & set(sketches[b].features)
        partial = raw[large].summary["n_features"] > len(sketches[large].features)
        if len(shared) < _ENOUGH_SHARED and partial:
            wanted = sketches[small].features
            sketches[large] = read_matrix(context.file(raw[large]), features=wanted)
        return _compare(sketches[a], sketches[b], context.project.feature_kind(a))

    copies = _remembered(context, pairs, "matrix", "sketch", compare)
    typed = [(a, b) for a, b in pairs if "snps" in raw[a].outputs and "snps" in raw[b].outputs]
    for pair, found in donors_between(context, typed).items():
        copies[pair] = sorted({*copies[pair], *found})
    return copies


def donors_between(
    context: Context, pairs: list[tuple[str, str]]
) -> dict[tuple[str, str], SamplePairs]:
    """As `copies_between`, by genotyping probes alone. Every cohort must have them."""

    def compare(a: str, b: str, snps: dict[str, Matrix]) -> SamplePairs:
        same = np.argwhere(donor_agreement(snps[a], snps[b]) > SAME_DONOR)
        return [(snps[a].samples[i], snps[b].samples[j]) for i, j in same]

    return _remembered(context, pairs, "snps", "snps", compare)


def donor_agreement(a: Matrix, b: Matrix) -> NDArray[np.float64]:
    return agreement(*map(call_genotypes, _on_shared_features(a, b)))


def _remembered(
    context: Context,
    pairs: list[tuple[str, str]],
    output: str,
    payload: str,
    compare: Callable[[str, str, dict[str, Matrix]], SamplePairs],
) -> dict[tuple[str, str], SamplePairs]:
    """Two cohorts are compared once for each state of their `output`, whoever asks."""
    raw = {name: context.of_cohort("raw_cohort", name) for name in {*chain(*pairs)}}
    content = {name: f"{found.outputs[output]} {_SEARCH_VERSION}" for name, found in raw.items()}
    known = context.catalogue.comparisons(content.values()) if pairs else {}

    in_order = [(a, b) if content[a] <= content[b] else (b, a) for a, b in pairs]
    unknown = [(a, b) for a, b in in_order if (content[a], content[b]) not in known]
    if unknown:
        names = {*chain(*unknown)}
        context.catalogue.payloads([raw[name] for name in names], payload)  # one read for all
        stored = {name: stored_matrix(context, name, payload) for name in names}
        searched = {
            (content[a], content[b]): json.dumps(compare(a, b, {a: stored[a], b: stored[b]}))
            for a, b in unknown
        }
        context.catalogue.add_comparisons(searched)
        known |= searched

    copies: dict[tuple[str, str], SamplePairs] = {pair: [] for pair in pairs}
    for pair, (a, b) in zip(pairs, in_order, strict=True):
        if (found := known[content[a], content[b]]) != "[]":  # as nearly all are
            copies[pair] = [(x, y) if a == pair[0] else (y, x) for x, y in json.loads(found)]
    return copies


def _on_shared_features(a: Matrix, b: Matrix) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    in_b = {name: row for row, name in enumerate(b.features)}
    rows_a = [row for row, name in enumerate(a.features) if name in in_b]
    return a.values[rows_a], b.values[[in_b[a.features[row]] for row in rows_a]]


def _compare(a: Matrix, b: Matrix, kind: str | None) -> SamplePairs:
    by_value = _search(*_on_shared_features(a, b), kind)
    by_id = {(name, name) for name in {*a.samples} & {*b.samples} if _ARCHIVE_ID.fullmatch(name)}
    return sorted(by_id | {(a.samples[i], b.samples[j]) for i, j in by_value})
