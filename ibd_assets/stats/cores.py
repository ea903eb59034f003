"""Runs independent tasks on the cores of this machine or, where one is named, on a cluster."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Any

from joblib import Parallel, cpu_count, delayed

Mapper = Callable[[Callable[[Any], Any], list[Any]], Iterator[Any]]

_share: ContextVar[int | None] = ContextVar("cores", default=None)
_cluster: ContextVar[Mapper | None] = ContextVar("cluster", default=None)


def available_cores() -> int:
    return _share.get() or int(cpu_count())


def using_cores(n_cores: int) -> AbstractContextManager[None]:
    """Limits the tasks that the calling thread starts."""
    return _holding(_share, n_cores)


def using_cluster(mapper: Mapper | None) -> AbstractContextManager[None]:
    """Gives `mapper` what the calling thread passes to `spread`."""
    return _holding(_cluster, mapper)


def map_on_cores[Item, Result](
    task: Callable[[Item], Result], items: Iterable[Item], *, most: int | None = None
) -> list[Result]:
    """Results in the order of `items`, with at `most` so many tasks running at once."""
    return list(_on_cores(task, list(items), most))


def spread[Item, Result](
    task: Callable[[Item], Result], items: Iterable[Item], *, most: int | None = None
) -> Iterator[Result]:
    """As `map_on_cores`, for a task that may run elsewhere, and more than once.

    It must touch no file and change nothing. All that it refers to is sent along with it.
    """
    mapper = _cluster.get()
    return mapper(task, list(items)) if mapper else _on_cores(task, list(items), most)


def _on_cores[Item, Result](
    task: Callable[[Item], Result], items: list[Item], most: int | None
) -> Iterator[Result]:
    n_cores = available_cores()
    n_jobs = max(min(n_cores, most or n_cores, len(items)), 1)

    def on_its_share(item: Item) -> Result:
        with using_cores(n_cores // n_jobs):
            return task(item)

    parallel = Parallel(n_jobs, require="sharedmem", return_as="generator")
    results: Iterator[Result] = parallel(delayed(on_its_share)(item) for item in items)
    return results


@contextmanager
def _holding[Item](variable: ContextVar[Item], value: Item) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)
