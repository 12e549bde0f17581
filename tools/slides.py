"""Turn a part's chapters into a slide deck: objectives, figures, verdicts and takeaways."""

import base64
import html
import io
import re
from collections.abc import Sequence

import pptx
from nbformat import NotebookNode
from pptx.presentation import Presentation
from pptx.slide import Slide
from pptx.util import Inches, Pt

from graphomics.teaching.records import sentence
from tools import pairs

WIDTH, HEIGHT, MARGIN = Inches(13.33), Inches(7.5), Inches(0.6)
TITLE_AND_BODY = 1  # a layout of PowerPoint's default template


def _plain(markdown: str) -> str:
    """Drop links, emphasis and maths marks, spelling out any Greek letters."""
    text = re.sub(r"\[([^]]*)\]\([^)]*\)", r"\1", markdown)
    text = re.sub(r"\\([A-Za-z]+)", lambda name: html.unescape(f"&{name[1]};").strip("&;"), text)
    return html.unescape(" ".join(re.sub(r"[*`${}]", "", text).split()))


def _bullets(markdown: str) -> list[str]:
    return re.findall(r"^[-*] (.*(?:\n  .*)*)", markdown, re.MULTILINE)


def _slide(deck: Presentation, title: str, lines: Sequence[str], top: float, size: int) -> Slide:
    slide = deck.slides.add_slide(deck.slide_layouts[TITLE_AND_BODY])
    boxes = [([title], 0.3, 1.3, 30), (lines, top, 7.2, size)]
    for box, (text, start, end, points) in zip(slide.placeholders, boxes, strict=True):
        box.left, box.top = MARGIN, Inches(start)
        box.width, box.height = WIDTH - 2 * MARGIN, Inches(end - start)
        box.text = "\n".join(map(_plain, text))
        for paragraph in box.text_frame.paragraphs:
            paragraph.font.size = Pt(points)
    return slide


def _figure(deck: Presentation, title: str, png: str, caption: str) -> None:
    still = re.sub(r"(Move|Drag) the slider[^.]*\.", "", caption)  # a slide has only the last frame
    slide = _slide(deck, title, [still], 6.2, 17)
    picture = slide.shapes.add_picture(io.BytesIO(base64.b64decode(png)), 0, Inches(1.3))
    zoom = min((WIDTH - 2 * MARGIN) / picture.width, Inches(4.8) / picture.height)
    picture.width, picture.height = int(picture.width * zoom), int(picture.height * zoom)
    picture.left = (WIDTH - picture.width) // 2


def _chapter(deck: Presentation, notebook: NotebookNode) -> None:
    heading, image = pairs.title(notebook), None
    objectives = notebook.cells[0].source.split("You will be able to")[-1].split("Before you")[0]
    _slide(deck, heading, _bullets(objectives), 1.7, 24)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            heading = [heading, *re.findall(r"^## (.*)", cell.source, re.MULTILINE)][-1]
            if heading == "Takeaways":
                _slide(deck, heading, _bullets(cell.source.split("## Takeaways")[-1]), 1.5, 22)
        for output in cell.get("outputs", []) if heading != "Exercises" else []:
            data, record = output.get("data", {}), output.get("metadata", {}).get("graphomics", {})
            frames = re.findall(r'base64,([^"]+)', data.get("text/html", ""))
            image = data.get("image/png") or (frames[-1] if frames else image)
            if record.get("kind") == "caption":
                _figure(deck, heading, image, sentence(record))
            elif record.get("kind") == "claim":
                lines = [f"Claim: {record['claim']}", f"Measured: {sentence(record)}"]
                _slide(deck, f"Verdict: {record['verdict']}", lines, 1.7, 22)


def deck(title: str, notebooks: Sequence[NotebookNode]) -> Presentation:
    """Build one part's deck from its executed chapters."""
    presentation = pptx.Presentation()
    presentation.slide_width, presentation.slide_height = WIDTH, HEIGHT
    _slide(presentation, title, [pairs.title(notebook) for notebook in notebooks], 1.7, 24)
    for notebook in notebooks:
        _chapter(presentation, notebook)
    return presentation
