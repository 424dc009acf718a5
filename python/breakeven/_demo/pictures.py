"""Reading, scaling and writing of pictures."""

import io
import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from breakeven._bench.files import write_whole


def sample_path() -> Path:
    import matplotlib  # Needed only when the user names no picture.

    return Path(matplotlib.get_data_path(), "sample_data", "grace_hopper.jpg")


def read(path: Path) -> Image.Image:
    try:
        with Image.open(path) as stored:
            picture = ImageOps.exif_transpose(stored)
            if picture.mode.startswith("I;16"):  # Converting would clip it to white.
                picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
            return picture.convert("RGB")
    except UnidentifiedImageError as error:
        raise OSError(
            f'cannot read "{path}": it is not a picture, such as a JPEG or PNG'
        ) from error
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        cause = getattr(error, "strerror", None) or error
        raise OSError(f'cannot read "{path}": {cause}') from error


def scaled(picture: Image.Image, pixel_count: int) -> NDArray[np.float32]:
    """Returns the picture at about `pixel_count` pixels, as rows, columns and levels 0 to 255."""
    width = round(math.sqrt(pixel_count * picture.width / picture.height))
    width = min(max(width, 1), pixel_count)
    return np.asarray(picture.resize((width, round(pixel_count / width))), dtype=np.float32)


def first_palette(picture: Image.Image, colour_count: int) -> NDArray[np.float32]:
    """Returns up to `colour_count` of the picture's colours, from dark to bright."""
    colours = np.unique(scaled(picture, 4096).reshape(-1, 3), axis=0)
    colours = colours[np.argsort(colours.sum(axis=1), kind="stable")]
    groups = np.array_split(colours, min(colour_count, len(colours)))
    return np.stack([group[len(group) // 2] for group in groups])


def write_png(path: Path, levels: NDArray[np.float32]) -> None:
    encoded = io.BytesIO()
    Image.fromarray(np.rint(levels).astype(np.uint8)).save(encoded, "PNG")
    write_whole(path, encoded.getvalue())
