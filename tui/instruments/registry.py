"""Every instrument, in the order of their tabs. Of the first four, exactly one applies."""

from optplay.tui.instruments.boundary import Boundary
from optplay.tui.instruments.confusion import ConfusionMatrix
from optplay.tui.instruments.curvature import CurvatureView
from optplay.tui.instruments.data import DataView
from optplay.tui.instruments.fair import Fair
from optplay.tui.instruments.fit import Fit
from optplay.tui.instruments.instrument import Instrument
from optplay.tui.instruments.layers import LayersView
from optplay.tui.instruments.map import Map
from optplay.tui.instruments.step import Step

INSTRUMENTS: tuple[type[Instrument], ...] = (
    *(Map, Boundary, Fit, ConfusionMatrix),
    *(LayersView, DataView, Step, CurvatureView, Fair),
)
