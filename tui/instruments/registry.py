"""Every instrument, in the order of their tabs."""

from optplay.tui.instruments.boundary import Boundary
from optplay.tui.instruments.confusion import ConfusionMatrix
from optplay.tui.instruments.fit import Fit
from optplay.tui.instruments.instrument import Instrument
from optplay.tui.instruments.map import Map

INSTRUMENTS: tuple[type[Instrument], ...] = (Map, Boundary, Fit, ConfusionMatrix)
