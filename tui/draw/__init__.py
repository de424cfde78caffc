"""Drawing: pure functions from data, a size and a `Look` to `Cells`.

    palette   Look, run colours and markers          chart     Chart, Series, Band, Rule
    cells     Cells, the picture itself              scale     Axis
    small     sparkline, bars, heat grid             fieldmap  FieldMap, Trail, Mark, Arrow
    widgets   Canvas, which shows Cells in the app   backdrop  Terrain, Boundary
    color     colours and their escape sequences     viewport  Viewport

Only `widgets` imports Textual. The plain report prints `cells.ansi(look)`.
"""
