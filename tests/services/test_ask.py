"""The forms under /ask below the browser: reading numbers, placing mistakes, and empty sites."""

import html
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

import corrocast
from corrocast.config.variable import Variable
from corrocast.services.live.asking.form import Field
from corrocast.services.live.asking.pictures import sweep
from corrocast.storage.ledger import ledger
from corrocast.storage.runs import begin_run, finish_run
from tests.support.service import ROW, InProcess, ask, days_ago, rate, store_online, train
from tests.support.training import make_history


def read(text, kind="number", unit="mg/L"):
    field = Field("x", "X", kind, Variable(unit=unit))
    field.fill({"x": text})
    return field


def faults(client, address):
    """Gives each mistake by the name of the field that it stands beside."""
    page = client.get(f"/ask/{address}").raise_for_status().text
    labels = re.findall(r"<label.*?</label>", page, re.DOTALL)
    found = (re.search(r'name="(.*?)".*class="fault">(.*?)<', each, re.DOTALL) for each in labels)
    return {each[1]: html.unescape(each[2]) for each in found if each}


@pytest.mark.parametrize(
    "text", ["1500", "1,500", "1 500", "1'500", "1.500,0", "1500,0", "1,5 g/L", " 1.5e3 mg/L "]
)
def test_a_number_is_taken_as_people_type_it_and_a_doubtful_one_is_read_back(text):
    field = read(text)
    assert field.value == pytest.approx(1500)
    assert field.echo == ("" if text == "1500" else "Read as 1500 mg/L.")


@pytest.mark.parametrize("text", ['4 1/2"', "4-1/2 in", "4,5 in", "9/2 in"])
def test_a_size_keeps_its_unit(text):
    assert read(text, "measure", "mm").value == "4.5 in"


@given(st.text(max_size=30) | st.text('0123456789 ,./-+e%x"mgL', max_size=12))
def test_any_text_gives_a_value_or_a_fault_and_is_kept(text):
    field = read(text)
    assert field.typed == text.strip()
    assert (field.value is None) == bool(field.fault or not field.typed)


@given(st.floats(0, 1e6), st.floats(0, 1e3), st.floats(1e-3, 1e3))
def test_a_curve_holds_the_value_and_stays_possible(value, low, width):
    xs = sweep(value, (low, low + width), (0, float("inf")))
    assert value in xs and xs == sorted(xs) and xs[0] >= 0 and 5 < len(xs) <= 42


@pytest.mark.parametrize(
    ("address", "name", "words"),
    [
        ("rate?study=coupons&in.pco2=-1", "in.pco2", "from 0 to 300 MPa"),
        ("rate?study=coupons&in.pco2=3+mm", "in.pco2", "it is in MPa"),
        ("rate?study=coupons&in.material=<b>", "in.material", "choose one"),
        ("rate?model=norsok_m506&in.pressure=", "in.pressure", "needed"),
        ("rate?model=norsok_m506&in.co2=90+bar", "in.co2", "exceeds the total"),
        ("rate?model=norsok_m506&in.ph=3", "in.ph", "3.5 to 6.5"),
        ("rate?model=norsok_m506&in.inhibitor_efficiency=90", "in.inhibitor_efficiency", "togeth"),
        ("life?pipe=given&wall=900", "wall", "between 0.01 and 500 mm"),
        ("life?pipe=given&wall=80", "wall", "less than half of od"),
        ("life?pipe=given&installed=soon", "installed", "such as 2021"),
        ("life?pipe=given&survey.wall=5", "survey.date", "needs its date"),
        ("life?pipe=given&survey.wall=5&survey.date=2001-01-01", "survey.date", "before the inst"),
        ("life?pipe=given&survey.wall=900&survey.date=2001-01-01", "survey.wall", "between"),
        ("life?study=coupons&in.pco2=", "in.pco2", "missing"),
        ("life?well=injector&required_wall=3+psi", "required_wall", "cannot be converted"),
        ("what-if?problem=coupons&to.pco2=20%25", "to.pco2", "begin with + or -"),
        ("what-if?problem=coupons&to.pco2=-900", "to.pco2", "from 0 to 300 MPa"),
    ],
)
def test_a_mistake_stands_beside_its_field(client, address, name, words):
    found = faults(client, address)
    assert list(found) == [name] and words in found[name]


def test_a_sign_makes_a_change_unless_an_equals_sign_is_before_it(client):
    def moved(text):
        query = {"problem": "coupons", "at.temperature": "80", "to.temperature": text}
        return re.search(
            r"temperature goes (.*?) degC", client.get("/ask/what-if", params=query).text
        )[1]

    assert [moved(text) for text in ("-5", "=-5", "-5 to 60")] == [
        "from 80 to 75",
        "from 80 to -5",
        "from -5 to 60",
    ]


def test_a_site_with_no_champion_says_what_to_do_and_answers_what_needs_none(layout):
    client = InProcess(layout)
    for path in ("", "/", "/rate", "/rate?circuit=loop", "/life?well=injector", "/what-if", "/why"):
        assert "<code>corrocast run</code>" in client.get(f"/ask{path}").raise_for_status().text
    for path in ("rate?model=norsok_m506", "life?pipe=given"):
        assert 'class="sentence"' in client.get(f"/ask/{path}").text


def test_an_unknown_name_gets_a_hint_and_stays_text(client):
    page = client.get("/ask/rate?study=<i>coupons")
    assert page.status_code == 404 and "did you mean" in page.text and "<i>" not in page.text
    assert client.get("/ask/nothing").status_code == 404


def test_a_circuit_that_the_night_doubts_does_not_read_as_clear(layout):
    train(layout, "loop/sensor")
    store_online(layout, days_ago(1))
    doubted = {"loop": {"verdict": "suspect", "reason": "The probe has read 20 mpy."}}
    finish_run(layout, begin_run(layout, days_ago(1), "night"), {"assets": doubted})
    client = InProcess(layout)
    for path in ("rate?circuit=loop", "what-if?problem=loop"):
        page = client.get(f"/ask/{path}").text
        assert page.index("The probe has read 20 mpy") < page.index('class="sentence"')
        assert "verdict plain" not in page


def test_a_probe_over_the_limit_leads_the_answer(layout):
    train(layout, "loop/sensor")
    history = make_history(40, 7, days_ago(1))
    history.daily[-1, history.keys.index("rate")] = 500
    history.hourly[-1, :, history.keys.index("rate")] = 500
    store_online(layout, days_ago(1), history=history)
    page = InProcess(layout).get("/ask/rate?circuit=loop").text
    assert page.index("The probe measured 500") < page.index("By its sensors")


def test_an_answer_names_a_ruling_until_a_run_has_applied_it(layout):
    train(layout, "loop/sensor")
    store_online(layout, days_ago(1))
    finish_run(layout, begin_run(layout, days_ago(1), "ingest"), {})
    with ledger(layout, write=True) as db:
        db.execute("UPDATE runs SET started = ?", (f"{days_ago(1)}T00:00:00+00:00",))
    corrocast.open_site(layout.root).exclude("loop", days_ago(3), note="Dry", by="Ana")
    client = InProcess(layout)
    assert "before ruling 1" in client.get("/ask/what-if?problem=loop").text
    finish_run(layout, begin_run(layout, days_ago(1), "ingest"), {})
    assert "before ruling 1" not in client.get("/ask/what-if?problem=loop").text


def test_slow_questions_hold_up_no_other_route(client, monkeypatch):
    begun, released, life = threading.Event(), threading.Event(), client.answerer.life

    def slowly(question):
        begun.set()
        assert released.wait(25)
        return life(question)

    monkeypatch.setattr(client.answerer, "life", slowly)
    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(client.get, "/ask/life?pipe=given")
        assert begun.wait(25)
        gas = {"temperature": "60 degC", "pressure": "40 bar", "co2": "1 %", "shear": "19 Pa"}
        others = [client.get("/v1/problems"), client.get("/ask/rate"), ask(client, "co2", **gas)]
        assert [each.status_code for each in others] == [200] * 3 and not slow.done()
        released.set()
        assert slow.result().status_code == 200


def test_an_answer_over_http_has_its_rows_warnings_at_the_top(client):
    hot = ROW | {"temperature": 400}
    alone = rate(client, hot).json()
    assert alone["warnings"] == alone["predictions"][0]["warnings"] != []
    among = rate(client, ROW, ROW, hot).json()["warnings"]
    assert any(text.startswith("in 1 of 3 predictions: temperature is outside") for text in among)


def test_errors_over_http_give_the_allowed_range_and_a_name_that_works(client):
    assert "from 0 to 300 MPa" in rate(client, ROW | {"pco2": -1}).json()["message"]
    readings = [{"time": "2025-03-01T00:00", "ph": 15}]
    refused = ask(client, "estimate", circuit="loop", readings=readings).json()["message"]
    assert "from 0 to 14" in refused
    assert "did you mean 'loop'?" in ask(client, "forecast", circuit="lop").json()["message"]
