"""The Dask cluster that $IBD_SCHEDULER names. It is reached only once there is work for it."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ibd_assets.core.hashing import digest

if TYPE_CHECKING:
    from distributed import Client, Future

SCHEDULER_VARIABLE = "IBD_SCHEDULER"
SECONDS_TO_CONNECT = 10
SECONDS_WITHOUT_WORKERS = 120
_NUMERICS = ("numpy", "scipy", "scikit-learn", "numba")


class ClusterError(Exception):
    """The cluster is at fault, and not the study, so the next run tries again."""


class Cluster:
    def __init__(self, address: str) -> None:
        self.address = address.strip()
        self._client: Client | None = None
        self._fault = ""

    @classmethod
    def named(cls) -> Cluster:
        return cls(os.environ.get(SCHEDULER_VARIABLE, ""))

    @contextmanager
    def in_use(self) -> Iterator[None]:
        if not self.address:
            yield
            return
        from ibd_assets.stats.cores import using_cluster

        with using_cluster(self._map):
            yield

    def close(self) -> None:
        if self._client:
            self._client.close()

    def _map(self, task: Callable[[Any], Any], items: list[Any]) -> Iterator[Any]:
        # After one fault, the other studies do not each wait for the same timeout.
        if not self._fault:
            try:
                yield from self._results(task, items)
                return
            except ClusterError as error:
                self._fault = str(error)
        raise ClusterError(
            f"{SCHEDULER_VARIABLE}={self.address}: {self._fault} To use this machine alone, "
            "unset the variable."
        )

    def _results(self, task: Callable[[Any], Any], items: list[Any]) -> Iterator[Any]:
        client = self._client = self._client or self._connect()
        import dask

        # Not scattered: the scheduler's copy lets it replace a worker that dies with the data.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1PB"}):
            shared = client.submit(_itself, task, pure=False)
            futures = client.map(_work, items, task=shared, software=_software(), pure=False)
        for future in futures:
            yield _result(client, future)

    def _connect(self) -> Client:
        if not find_spec("distributed"):
            raise ClusterError("Dask is missing. Install ibd-assets with its extra `dask`.")
        from distributed import Client

        try:
            return Client(self.address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise ClusterError(
                f"no Dask scheduler answers there ({error}). Start it, or correct the address, "
                "which reads like tcp://host:8786."
            ) from None


def _result(client: Client, future: Future) -> Any:
    from concurrent.futures import CancelledError

    from distributed import KilledWorker

    while True:
        try:
            return future.result(timeout=SECONDS_WITHOUT_WORKERS)
        except TimeoutError:
            if client.status != "running" or not client.nthreads():
                raise ClusterError("the scheduler has no workers. Start some.") from None
        except KilledWorker:
            raise ClusterError(
                "one task killed several workers, most likely for lack of memory. Give each "
                "fewer threads or more memory."
            ) from None
        except ImportError as error:
            raise ClusterError(
                f"a worker cannot run the task ({error}). Install ibd-assets there."
            ) from None
        except CancelledError, OSError:
            raise ClusterError("the connection to the scheduler was lost. Run again.") from None


def _itself(task: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return task


def _work(item: Any, task: Callable[[Any], Any], software: str) -> Any:
    """On a worker, whose threads each take one task."""
    from ibd_assets.evaluation.threads import keep_one_blas_thread
    from ibd_assets.stats.cores import using_cores

    if software != _software():
        raise ClusterError(
            f"a worker has {_software()}, and this machine {software}, so their numbers could "
            "differ. Install the same on both, and restart the workers."
        )
    keep_one_blas_thread()
    with using_cores(1):
        return task(item)


@cache
def _software() -> str:
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    code = digest(*(path.read_bytes() for path in sources))[:8]
    return ", ".join([f"ibd-assets code {code}", *(f"{n} {version(n)}" for n in _NUMERICS)])
