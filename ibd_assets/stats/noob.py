"""Normal-exponential out-of-band correction (Triche et al. 2013, Nucleic Acids Res 41:e90)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import erfcx

from ibd_assets.stats.histograms import huber

_OFFSET = 15
_LEAST_SIGNAL = 10
# Only a dead array's background has no spread.
_LEAST_SD = 1.0


@dataclass(frozen=True)
class Background:
    """One colour of one array: a normal background, under an exponential signal."""

    mean: float
    sd: float
    signal: float

    @classmethod
    def fit(cls, out_of_band: NDArray[np.intp], in_band: NDArray[np.intp]) -> Background:
        """Each is a histogram of intensities."""
        mean, sd = huber(out_of_band)
        return cls(mean, max(sd, _LEAST_SD), max(huber(in_band)[0] - mean, _LEAST_SIGNAL))

    def corrected(self, intensities: NDArray[np.number]) -> NDArray[np.float64]:
        """The expected signal, given each intensity, plus an offset."""
        z = (intensities - (self.mean + self.sd**2 / self.signal)) / self.sd
        # This is φ(z) / Φ(z), which neither underflows nor loses digits far below the background.
        ratio = np.sqrt(2 / np.pi) / erfcx(-z / np.sqrt(2))
        return np.asarray(self.sd * (z + ratio) + _OFFSET)
