import numpy as np
from numpy.typing import NDArray

_Points = NDArray[np.complex128]
_Floats = NDArray[np.float64]

def signed_distances(corners: _Points, points: _Points) -> _Floats: ...
def met_going_straight(
    corners: _Points, points: _Points, gaps: _Floats, shift: complex
) -> NDArray[np.bool_]: ...
def met_turning(
    corners: _Points, points: _Points, gaps: _Floats, pivot: complex, turn: float
) -> NDArray[np.bool_]: ...
def nearest_beams(
    points: _Points, origin: complex, first: complex, step: float
) -> NDArray[np.intp]: ...
def distances_from(centre: complex, points: _Points) -> _Floats: ...
def distances_to_nearest(points: _Points, others: _Points) -> _Floats: ...
def counts_around(
    flags: NDArray[np.bool_], middles: NDArray[np.intp], sides: _Floats
) -> NDArray[np.intp]: ...
def least_around(
    table: _Floats,
    middles: NDArray[np.intp],
    sides: _Floats,
    columns: NDArray[np.intp],
    low_enough: _Floats,
) -> _Floats: ...
