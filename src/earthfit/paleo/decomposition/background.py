"""Series like a given one, but without what is being tested."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from earthfit.arrays import Floats
from earthfit.paleo.timeseries.slow import envelope, slow_part
from earthfit.validation.series import standardise

Complex = NDArray[np.complex128]

_PERSISTENCE = np.tanh(np.linspace(0, 3.6, 49))
_FAST_PERSISTENCE = np.arange(7) / 10
_FAST_SHARES = np.array([0, 0.003, 0.01, 0.03, 0.06, 0.1, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8, 0.9])
_FIT_FREQUENCIES = 200
_PEAK_CHANCE = 0.01
_REFITS = 4
# In standard errors of a normal sample's kurtosis.
_HEAVY_TAILS = 3


def random_phases(rng: np.random.Generator, size: int) -> Complex:
    """Draw a factor for each Fourier coefficient of a real series, which turns only its phase."""
    turns = np.exp(2j * np.pi * rng.random(size // 2 + 1))
    real = [0] if size % 2 else [0, -1]
    turns[real] = np.sign(turns[real].real)
    return turns


@dataclass(frozen=True)
class Spectrum:
    """A series as its slow part, and the envelope and the Fourier coefficients of the rest."""

    slow: Floats
    envelope: Floats
    coefficients: Complex

    @classmethod
    def of(cls, values: Floats) -> Self:
        slow = slow_part(values)
        size = envelope(values - slow)
        return cls(slow, size, np.fft.rfft((values - slow) / size))

    def surrogate(self, phases: Complex) -> Floats:
        """Return a series that differs only in its phases."""
        return self.slow + self.envelope * self.turned(phases)

    def turned(self, phases: Complex) -> Floats:
        """Return the rest at an even size, with its own spectrum but with other phases."""
        return np.fft.irfft(self.coefficients * phases, len(self.slow))


@dataclass(frozen=True)
class RedNoise:
    """The sum of a slow and a fast AR(1) noise, with a series' own slow part and envelope.

    A proxy or a reconstruction is a persistent signal seen through noise. One AR(1) fits that
    so badly that the fastest and the slowest modes would pass for cycles.

    Attributes
    ----------
    persistence, fast_persistence
        The lag-1 autocorrelation of each part.
    fast_share
        The fast part's share of the variance.
    shocks
        What drives the series, at unit variance, if it has heavier tails than normal noise. Sifting
        spreads a spike over many modes, so that eruptions or floods would pass for cycles.
    """

    slow: Floats
    envelope: Floats
    persistence: float
    fast_persistence: float
    fast_share: float
    variance: float
    shocks: Floats | None = None

    @classmethod
    def fit(cls, values: Floats, periods: Sequence[float] = ()) -> Self:
        """Maximise Whittle's likelihood, with sharp peaks cut down to the background.

        Left in, a strong cycle would inflate the noise that it is tested against.
        """
        slow = slow_part(values, periods)
        size = envelope(values - slow)
        frequency, power = _periodogram((values - slow) / size)
        # Neighbouring frequencies are pooled, more of them where the spectrum is flatter.
        starts = np.unique(np.geomspace(1, len(power), _FIT_FREQUENCIES).astype(int)) - 1
        counts = np.diff(starts, append=len(power))
        centres = np.add.reduceat(frequency, starts) / counts
        grid = np.reshape(np.meshgrid(_PERSISTENCE, _FAST_PERSISTENCE, _FAST_SHARES), (3, -1))
        grid = grid[:, grid[0] >= grid[1]]
        shapes = _shape(grid[:, :, None], centres)
        log_shapes = np.log(shapes) @ counts

        # The first fit is to logarithms, which a few peaks hardly move.
        logs = np.add.reduceat(np.log(power), starts) / counts + np.euler_gamma
        levels = (logs @ counts - log_shapes) / len(power)
        best = np.argmin((logs - np.log(shapes) - levels[:, None]) ** 2 @ counts)
        variance = np.exp(levels[best])
        for _ in range(_REFITS):
            expected = variance * _shape(grid[:, best], frequency)
            peaks = power > expected * np.log(len(power) / _PEAK_CHANCE)
            beside = np.convolve(peaks, np.ones(3), "same") > 0
            cut = np.where(beside, np.minimum(power, expected), power)
            variances = (1 / shapes) @ np.add.reduceat(cut, starts) / len(power)
            best = np.argmin(len(power) * np.log(variances) + log_shapes)
            variance = variances[best]
        persistence, fast_persistence, fast_share = grid[:, best].tolist()
        normal = cls(slow, size, persistence, fast_persistence, fast_share, float(variance))
        return normal._with_shocks((values - slow) / size)

    def holding(self, values: Floats, periods: Sequence[float]) -> Self:
        """Add the series' cycles of `periods`. Spikes show their true size only without them."""
        rest = self.fit(values, periods)
        return replace(self, slow=rest.slow) if rest.shocks is None else rest

    def _with_shocks(self, rest: Floats) -> Self:
        whitened = np.fft.rfft(rest, 2 * len(self._response) - 2) / self._response
        # The first value also holds every shock from before the record began.
        shocks = standardise(np.fft.irfft(whitened)[1 : len(rest)])
        heavy = np.mean(shocks**4) - 3 > _HEAVY_TAILS * np.sqrt(24 / len(shocks))
        return replace(self, shocks=shocks) if heavy else self

    def draw(self, rng: np.random.Generator) -> Floats:
        """Return one surrogate series."""
        size = 2 * len(self._amplitudes) - 2
        if self.shocks is None:
            coefficients = np.fft.rfft(rng.standard_normal(size)) * self._amplitudes
        else:
            coefficients = np.fft.rfft(rng.choice(self.shocks, size)) * self._response
        noise = np.fft.irfft(coefficients)[: len(self.slow)] * self.envelope
        return self.slow + noise - slow_part(noise)

    @cached_property
    def _amplitudes(self) -> Floats:
        # Half of a circle of twice the length has ends that do not know of each other.
        size = 1 << (2 * len(self.slow)).bit_length()
        settings = np.array([self.persistence, self.fast_persistence, self.fast_share])
        return np.sqrt(self.variance * _shape(settings, np.arange(size // 2 + 1) / size))

    @cached_property
    def _response(self) -> Complex:
        """Give the amplitudes the phases with which a shock acts only on later values."""
        cepstrum = np.fft.irfft(np.log(self._amplitudes))
        half = len(cepstrum) // 2
        cepstrum[1:half] *= 2
        return np.exp(np.fft.rfft(cepstrum[: half + 1], len(cepstrum)))


def _shape(settings: Floats, frequency: Floats) -> Floats:
    """Return the spectrum of unit variance, at frequencies in cycles per step."""
    *persistence, fast_share = settings
    cosine = np.cos(2 * np.pi * frequency)
    slow, fast = ((1 - lag**2) / (1 + lag**2 - 2 * lag * cosine) for lag in persistence)
    return (1 - fast_share) * slow + fast_share * fast


def _periodogram(values: Floats) -> tuple[Floats, Floats]:
    """Return frequencies and power from two cycles a record on: the slow part took the rest."""
    size = len(values)
    # Tapering a quarter at each end keeps a peak from leaking into the background.
    from_end = np.minimum(np.arange(size), np.arange(size)[::-1]) + 0.5
    taper = np.sin(np.pi / 2 * np.minimum(4 * from_end / size, 1)) ** 2
    power = np.abs(np.fft.rfft(values * taper)) ** 2 / (taper @ taper)
    return np.arange(2, len(power)) / size, np.maximum(power[2:], np.finfo(float).tiny ** 0.5)
