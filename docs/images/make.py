"""Makes the guides' pictures: `python -m docs.images.make [FOLDER]`, from the repository's root.

It follows the guides in FOLDER, unless their sites are there already. It needs `chromium`.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.browser import chromium, draw_every_chart, opened
from tests.support.commands import serving
from tests.support.guides import following

HERE = Path(__file__).parent
WINDOW, MARGIN = {"width": 1100, "height": 800}, 8


def site_of(guide, folder, site, until=None):
    if not (folder / guide).exists():
        (folder / guide).mkdir(parents=True)
        with following(guide, folder / guide, until):
            pass
    return folder / guide / "guide" / site


def shoot(page, name, first, last=None):
    """Crops the page from the top of one element to the bottom of another."""
    draw_every_chart(page)
    top, bottom = (page.locator(part).first.bounding_box() for part in (first, last or first))
    left, y = max(min(top["x"], bottom["x"]) - MARGIN, 0), max(top["y"] - MARGIN, 0)
    width = max(top["width"], bottom["width"]) + 2 * MARGIN
    clip = {
        "x": left,
        "y": y,
        "width": width,
        "height": bottom["y"] + bottom["height"] + MARGIN - y,
    }
    page.screenshot(path=HERE / f"{name}.png", clip=clip, full_page=True)


def main(folder):
    water = site_of("cooling-water", folder, "water/plant", until="## 8.")
    wells = site_of("wells", folder, "wells/field", until="## 5.")
    data = site_of("data-team", folder, "data")
    with chromium() as browser:

        def newest(site, pattern):
            return opened(browser, max(site.glob(pattern)).as_uri(), WINDOW)

        with newest(water, "reports/index.html") as page:
            shoot(page, "water-morning", ".heading", ".alerts")
            shoot(page, "water-chart", ".chart")
        with newest(water, "reports/month-*.html") as page:
            shoot(page, "water-report", "header", "p.note")
        with newest(wells, "reports/*/fleet.html") as page:
            shoot(page, "wells-plan", "section.panel .table")
            page.get_by_role("link", name="A-03").click()
            page.wait_for_load_state()
            shoot(page, "wells-depth", ".chart")
        with newest(data, "reports/*/models.html") as page:
            shoot(page, "data-leaderboard", "table:has-text('huber@')")
        with newest(data, "record.html") as page:
            page.set_viewport_size({"width": 900, "height": 400})
            page.reload()
            shoot(page, "data-notebook", ".plot-container .main-svg")
        with serving(water) as url, opened(browser, url, WINDOW, within=url) as page:
            shoot(page, "application-routes", ".opblock", ".opblock:has-text('/v1/window')")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch).resolve())
