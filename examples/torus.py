"""Draws three walkers that leave fading trails on a torus: python torus.py trails.png"""

import math
import sys
from pathlib import Path

import breakeven as be

HEIGHT, WIDTH = 200, 800
# Each walker's first row and column, and its heading in radians.
WALKERS = [(40, 0, 0.35), (150, 300, -0.5), (90, 520, 0.1)]


def draw() -> be.grid.Torus:
    torus = be.grid.Torus.zeros((HEIGHT, WIDTH), rate=0.8, decay=0.0005)
    for time in range(400):
        for row, column, heading in WALKERS:
            sway = 18 * math.sin(time / 22 + column)
            y, x = row + time * math.sin(heading) + sway, column + time * math.cos(heading)
            torus.activate_radius(round(y), round(x), radius=8, strength=0.3)
        torus.step()
    return torus


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    Path(sys.argv[1]).write_bytes(be.grid.to_png(draw(), colormap="heat"))
