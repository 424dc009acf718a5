import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image

ROOT = Path(__file__).parents[2]


def test_the_readme_shows_what_the_example_draws(tmp_path):
    path = tmp_path / "trails.png"
    subprocess.run([sys.executable, ROOT / "examples" / "torus.py", path], check=True)
    with Image.open(path) as drawn, Image.open(ROOT / "docs" / "torus.png") as shown:
        assert np.array_equal(drawn, shown)
