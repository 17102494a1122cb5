import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]
_Indices = NDArray[np.intp]

def survey_windows(
    ranges: _Floats, beams: _Indices, rows: _Indices, sides: _Floats, distances: _Floats
) -> _Floats: ...
def windows_run_on(
    ranges: _Floats, beams: _Indices, rows: _Indices, sides: _Floats, distances: _Floats
) -> NDArray[np.bool_]: ...
def fill_windows(
    ranges: _Floats,
    beams: _Indices,
    rows: _Indices,
    sides: _Floats,
    distances: _Floats,
) -> _Floats: ...
def find_surfaces(ranges: _Floats, step: float) -> _Indices: ...
