"""Each form's answer against the command's, in a browser at desktop and phone width."""

import shutil
from contextlib import contextmanager
from functools import cache

import pytest

from corrocast.integrity.life_words import years_text
from corrocast.reports.words import number
from corrocast.storage.layout import Layout
from tests.support.browser import DESKTOP, PHONE, chromium, opened
from tests.support.commands import answer
from tests.support.service import server

ROW = {"material": "P110-9Cr", "temperature": 90, "pco2": 22.5, "chloride": 1500, "velocity": 3}


@pytest.fixture(scope="module")
def site(trained_site, tmp_path_factory):
    return shutil.copytree(trained_site, tmp_path_factory.mktemp("asked") / "site")


@pytest.fixture(scope="module")
def client(site):
    with server(Layout(site)) as (_, client):
        yield client


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="module")
def command(site):
    """Runs each command once for both widths."""
    return cache(lambda *args: answer(*args, cwd=site))


@pytest.fixture(params=[DESKTOP, PHONE], ids=["desktop", "phone"])
def visit(request, browser, client):
    @contextmanager
    def visited(path):
        root = str(client.base_url)
        with opened(browser, root + path, request.param, within=root) as page:
            yield page
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    return visited


def enter(page, name, text):
    """Changes a field as a person does, and waits for the answer that follows by itself."""
    control, before = page.locator(f'[name="{name}"]'), page.query_selector("[name=was]")
    if control.evaluate("control => control.tagName") == "SELECT":
        control.select_option(text)
    else:
        control.fill(text)
        control.blur()
    page.wait_for_function("old => !old.isConnected", arg=before)


def follow(page, link):
    """Leaving a page before it has loaded would cut its requests short."""
    with page.expect_navigation():
        page.get_by_role("link", name=link, exact=True).first.click()


def said(page):
    return page.inner_text(".verdict")


def warnings(page):
    """Gives the warnings, which must stand above the answer."""
    return page.locator("#answer > .notice:first-child p").all_inner_texts()


def note(page, name):
    return page.inner_text(f'label:has([name="{name}"]) .note')


def interval(row, unit, kind="90%"):
    return f"{number(row['rate'])} {unit} ({kind}: {number(row['low'])} to {number(row['high'])})"


def test_a_studys_rate_is_predicts_and_its_curve_follows_the_changed_input(visit, site, command):
    rows = [ROW, ROW | {"temperature": 200}]
    lines = [ROW.keys(), *(map(str, row.values()) for row in rows)]
    (site / "asked.csv").write_text("\n".join(map(",".join, lines)))
    inside, outside = command("predict", "casing/rate", "asked.csv")["predictions"]
    with visit("/ask") as page:
        follow(page, "casing")
        typed = {"material": "P110-9Cr", "pco2": "22,5", "chloride": "1.5 g/L", "velocity": "3"}
        for key, text in (typed | {"temperature": "194 F"}).items():
            enter(page, f"in.{key}", text)
        assert interval(inside, "mm/y") in said(page)
        assert "Read as 90 degC" in note(page, "in.temperature")
        enter(page, "limit", "20 mpy")
        assert page.inner_text("figcaption") == "Rate along temperature"
        for part in ("main", "ribbon", "untrained", "limit"):
            assert page.locator(f".area path.{part}").bounding_box()["width"] > 200
        assert "Limit, 0.508 mm/y" in page.inner_text(".key")

        enter(page, "in.temperature", "200")
        assert interval(outside, "mm/y") in said(page)
        assert [text.rstrip(".") for text in warnings(page)] == [
            text.rstrip(".") for text in outside["warnings"]
        ]
        shown = page.inner_text("#answer")
        page.goto(page.url)  # This is what a bookmark does.
        assert page.inner_text("#answer") == shown and "was=" not in page.url


def test_a_mistake_stands_beside_its_field_and_nothing_typed_is_lost(visit):
    markup = '"><img src=x onerror=alert(1)>'
    with visit("/ask/rate?study=casing") as page:
        enter(page, "in.chloride", markup)
        enter(page, "in.velocity", "-2")
        page.get_by_role("button", name="Ask").click()
        page.wait_for_url("**#answer")
        assert "from 0 to 350 m/s" in note(page, "in.velocity")
        assert "no number" in note(page, "in.chloride")
        assert page.input_value('[name="in.chloride"]') == markup
        assert page.locator("main img, .verdict").count() == 0
        enter(page, "in.chloride", "900")
        enter(page, "in.velocity", "2")
        assert "The rate is" in said(page) and page.locator(".fault").count() == 0


def test_a_circuits_estimate_and_forecast_are_predicts(visit, site, command, client):
    estimate = command("predict", "primary/sensor", "inbox/primary/simulated.csv")
    week = client.post("/v1/forecast", json={"circuit": "primary"}).json()["predictions"]
    with visit("/ask/rate?circuit=primary") as page:
        day = next(p for p in estimate["predictions"] if p["date"] == week[0]["issued"])
        assert interval(day, "mpy") in said(page)
        assert interval(max(week, key=lambda row: row["rate"]), "mpy") in said(page)
        rates = page.locator('[aria-label="The coming week"] td:nth-child(2)').all_inner_texts()
        assert rates == [number(row["rate"]) for row in week]
        assert "trained on simulated data." in warnings(page)


def test_a_published_models_rate_is_co2s(visit, command):
    conditions = ("--temperature", "60 degC", "--pressure", "40 bar", "--co2", "0.4 bar")
    expected = command("co2", *conditions, "--ph", "4.5", "--shear", "19 Pa")
    with visit("/ask/rate?model=norsok_m506") as page:
        for key, text in {"co2": "0,4 bar", "shear": "19", "ph": "4,5"}.items():
            enter(page, f"in.{key}", text)
        assert interval(expected, "mm/y", "by rule") in said(page)
        assert page.inner_text("figcaption") == "Rate along pH in situ"
        enter(page, "in.temperature", "170")
        assert "holds only from 5 to 150 degC" in note(page, "in.temperature")


def lives(life):
    expected, least = (years_text(life[key]) for key in ("remaining_years", "conservative_years"))
    return f"is {expected}." if expected == least else f"is {expected}, and conservatively {least}."


def test_a_wells_life_with_a_changed_key_is_lifes(visit, command):
    expected = command("life", "injector", "--pressure", "5000 psi")
    with visit("/ask/life?well=injector") as page:
        before = said(page)
        enter(page, "pressure", "5,000 psi")
        assert lives(expected) in said(page) and lives(expected) not in before
        assert set(expected["warnings"]) <= set(warnings(page))
        assert page.inner_text("figcaption") == "Years left along design pressure"
        assert "The site has 45" in note(page, "pressure")
        assert "wall=" not in page.url  # The bookmark goes on following the site's wall.


def test_a_described_pipes_life_is_lifes(visit, command):
    sizes = ("--od", "5.5 in", "--wall", "0.304 in", "--grade", "P110", "--pressure", "350 bar")
    expected = command("life", *sizes, "--rate", "4 mpy")
    with visit("/ask/life?pipe=given") as page:
        typed = {"od": '5 1/2"', "wall": "0,304 in", "grade": "P110", "rate": "4 mpy"}
        for name, text in typed.items():
            enter(page, name, text)
        assert lives(expected) in said(page)
        follow(page, "by casing")
        assert page.input_value("[name=od]") == '5 1/2"' and "remaining life" in said(page)


def test_a_what_if_and_its_why_and_window_are_the_commands(visit, command):
    found = command("what-if", "primary", "--set", "ph=7.8", "--change", "chlorine=-20%")
    why, window = command("why", "primary"), command("window", "primary", "ph")
    with visit("/ask/what-if?problem=primary/sensor") as page:
        enter(page, "to.chlorine", "-20%")
        enter(page, "to.ph", "7,8")
        figures = (found[key] for key in ("before", "after", "low", "high"))
        assert "from {:.3g} mpy to {:.3g} mpy (90%: {:.3g} to {:.3g})".format(*figures) in said(
            page
        )
        assert len(warnings(page)) >= len(found["warnings"]) > 0
        assert page.inner_text("figcaption") == "Lasting rate along ph"
        assert "Limit, 5 mpy" in page.inner_text(".key")

        follow(page, "Why is the rate what it is?")
        assert all(cause["text"] in said(page) for cause in why["causes"]) and why["causes"]
        follow(page, "Which ranges are safe?")
        page.goto(f"{page.url}&input=orp")
        enter(page, "input", "ph")
        assert "ph from {:g} to {:g}".format(*window["ranges"][0]["ph"]) in said(page)
        assert page.locator(".window svg polyline").count()


def test_an_old_answer_goes_when_the_service_cannot_be_reached(browser, client):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{client.base_url}/ask/rate?study=casing")
        context.set_offline(True)
        enter(page, "in.velocity", "6")
        assert "did not answer" in page.inner_text("#answer")


def test_the_forms_work_without_scripts(browser, client):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(f"{client.base_url}/ask/rate?study=casing")
        page.fill('[name="in.velocity"]', "2,5")
        page.get_by_role("button", name="Ask").click()
        assert page.inner_text("figcaption") == "Rate along velocity"
        assert "was=" not in page.url and "in.velocity=2%2C5" in page.url


@pytest.mark.parametrize(
    "address",
    [
        "rate?circuit=secondary",
        "rate?model=de_waard_1995&along=in.diameter",
        "rate?study=casing&in.chloride=&along=in.chloride",
        "life?well=field&along=in.velocity",
        "life?well=injector&along=material",
        "life?well=header&along=wall",
        "life?model=norsok_m506&along=in.pco2",
        "life?circuit=primary&along=grade",
        "life?pipe=given&rate=&installed=2015-01-01&survey.date=2022-01-01&survey.wall=5",
        "what-if?problem=casing/rate&to.material=P110-9Cr&at.temperature=80",
        "what-if?problem=secondary&to.ph=7.6+to+8&alone=yes",
        "window?problem=primary&input=ph&second=orp",
    ],
)
def test_the_demos_other_questions_have_a_sentence_and_a_picture(client, address):
    page = client.get(f"/ask/{address}").raise_for_status().text
    assert 'class="sentence"' in page and "<figure" in page
