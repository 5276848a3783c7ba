"""The main screens, as text, at both sizes. After changing one on purpose: pytest -n0 --snapshot-update THIS_FILE."""

import pytest
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode
from textual.geometry import Region

from tests.samples import ROOT, sample
from tests.tui.driving import opened

DEMO = ROOT / "demo_runs"
LONG = next(DEMO.glob("made-up-1/parish-register__*"))
TOURS = {
    "board": (DEMO, {"causes": "", "trials": "1", "grid": "2", "jobs": "3", "tasks": "7", "comparison": "3 m j c"}),
    "trial": (sample("2kFgcpe"), {"list": "]", "findings": "2", "sql": "3", "verifier": "4", "help": "?"}),
    "story": (LONG, {"outline": "space O", "reading": "w"}),
}


class TextFile(SingleFileSnapshotExtension):
    _write_mode = WriteMode.TEXT
    file_extension = "txt"


def as_laid_out(app):
    """Each widget's lines where they stand, less the scroll bars."""
    rows = [[] for _ in range(app.size.height)]
    for widget in app.screen.walk_children():
        if widget.region.area and not widget.children:
            for y, strip in enumerate(widget.render_lines(Region(0, 0, *widget.region.size)), widget.region.y):
                rows[y].append(strip.adjust_cell_length(widget.region.width).text)
    return "".join("".join(parts).rstrip() + "\n" for parts in rows)


@pytest.mark.parametrize("size", [(80, 24), (160, 48)], ids=["80x24", "160x48"])
@pytest.mark.parametrize("tour", TOURS)
async def test_screens(tour, size, snapshot):
    path, stops = TOURS[tour]
    async with opened(path, size) as user:
        for name, keys in stops.items():
            await user.press(*keys.split())
            assert as_laid_out(user.app) == snapshot(name=name, extension_class=TextFile)
