"""The look of the book's figures, and how they are shown."""

import base64
import html
import io
from collections.abc import Iterable, Sequence
from typing import Any

import matplotlib.pyplot as plt
from IPython.display import display
from matplotlib.figure import Figure
from PIL import Image

from graphomics.teaching.records import Tolerance
from graphomics.teaching.results import publish, worded

# Okabe and Ito's colour-blind-safe set, with grey for black.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#F0E442", "#666666"]


def style() -> None:
    """Give all later figures the book's palette, type sizes and layout."""
    plt.rcParams.update(
        {
            "axes.prop_cycle": plt.cycler(color=COLOURS),
            "axes.spines.right": False,
            "axes.spines.top": False,
            "axes.titlesize": 11,
            "figure.constrained_layout.use": True,
            "figure.figsize": (7, 3.6),
            "font.size": 10,
            "legend.frameon": False,
        }
    )


def _png(figure: Figure, dpi: int, crop: bool) -> str:
    """Close a figure and return it as a base64 PNG of 256 colours, which keeps notebooks small."""
    drawn, packed = io.BytesIO(), io.BytesIO()
    box = "tight" if crop else None
    figure.savefig(drawn, format="png", dpi=dpi, facecolor="white", bbox_inches=box)
    plt.close(figure)
    image = Image.open(drawn).convert("RGB")
    image.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(packed, "png")
    return base64.b64encode(packed.getvalue()).decode()


def show(figure: Figure, caption: str, *, alt: str, within: Tolerance = 0.0, **values: Any) -> None:
    """Display a figure with its caption and alt text.

    With ``values``, the caption is a template, as in :func:`graphomics.teaching.say`.
    """
    metadata = {"image/png": {"alt": alt}}
    display({"image/png": _png(figure, 110, crop=True)}, raw=True, metadata=metadata)
    _caption(caption, within, values)


def _caption(caption: str, within: Tolerance, values: dict[str, Any]) -> None:
    template = caption if values else caption.replace("{", "{{").replace("}", "}}")
    publish(worded("caption", template, within, values))


def slider(figures: Iterable[Figure], labels: Sequence[str], caption: str, *, alt: str) -> None:
    """Display figures of one size as frames under a slider, which needs no running kernel."""
    frames = "\n".join(
        f"<div{' hidden' if index else ''}><b>{html.escape(label)}</b><br><img "
        f'style="max-width:100%" alt="{html.escape(f"{alt} ({label})")}" '
        f'src="data:image/png;base64,{_png(figure, 90, crop=False)}"></div>'
        for index, (figure, label) in enumerate(zip(figures, labels, strict=True))
    )
    move = "[...this.nextElementSibling.children].forEach((f, i) => f.hidden = i != this.value)"
    control = (
        f'<input type="range" min="0" max="{len(labels) - 1}" value="0" aria-label="Frame" '
        f'style="width:min(100%,24em)" oninput="{move}">'
    )
    page = f'<div class="frames">{control}<div>\n{frames}\n</div></div>'
    display({"text/html": page}, raw=True, metadata={"frames": len(labels)})
    _caption(caption, 0.0, {})
