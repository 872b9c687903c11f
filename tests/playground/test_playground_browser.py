"""The playground in headless Chromium, worked as a learner would."""

import io
import re
import shutil

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from fruitnet.sandbox import start

CHROMIUM = shutil.which("chromium")
PATIENCE = 120_000  # milliseconds; a busy machine compiles slowly

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on PATH"),
]
expect.set_options(timeout=PATIENCE)


@pytest.fixture
def page():
    """The page, which must log no error and ask nothing of any other server."""
    addresses = []
    errors = []
    with start() as server, sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic"]
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=flags)
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.set_default_timeout(PATIENCE)
        page.on("request", lambda request: addresses.append(request.url))
        page.on("websocket", lambda socket: addresses.append(socket.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda line: line.type == "error" and errors.append(line.text))
        page.goto(server.address)
        expect(text(page, "epoch")).to_have_text("0")
        yield page
        browser.close()
    own = (server.address, server.address.replace("http", "ws"), "blob:", "data:")
    assert addresses
    assert [address for address in addresses if not address.startswith(own)] == []
    assert errors == []


def text(page, name):
    return page.locator(f"[data-text={name}]").first


def press(page, label):
    page.get_by_role("button", name=label, exact=True).click()


def choose(page, title, choice):
    page.get_by_label(title, exact=True).select_option(label=choice)


def upload(page, name, content):
    file = {"name": name, "mimeType": "text/csv", "buffer": content.encode()}
    page.locator("input[type=file]").set_input_files(file)


def click_for(page, title, x, y):
    """Click until the picture has this title. A canvas cannot say when it has been laid out."""
    for _ in range(60):
        page.mouse.click(x, y)
        page.wait_for_timeout(1000)  # any sooner, and the next would make a double click
        if text(page, "picture").text_content() == title:
            return
    pytest.fail(f"the picture never became {title}")


def figures(page):
    """The pixels of each figure that is showing."""
    shots = [figure.screenshot() for figure in page.locator(".figure:visible").all()]
    return [np.asarray(Image.open(io.BytesIO(shot))) for shot in shots]


def test_everything_moves_and_the_script_repeats_the_run(page):
    before = figures(page)
    press(page, "Play")
    page.wait_for_function("document.querySelector('[data-text=epoch]').textContent >= 5")
    choose(page, "Rate", "0.1")
    expect(text(page, "script")).to_contain_text("fn.adjust(opt, 0.1)")
    press(page, "Pause")
    expect(page.get_by_role("button", name="Play")).to_be_visible()
    choose(page, "Optimiser", "Momentum")
    press(page, "Step")
    expect(text(page, "script")).to_contain_text("fn.Momentum(0.1)")

    after = figures(page)
    assert [np.array_equal(*pair) for pair in zip(before, after, strict=True)] == [False] * 3
    names = {}
    exec(text(page, "script").text_content(), names)
    for part in "training", "held_out":
        loss = float(names["loss"](names["model"], *names[part]))
        shown = float(text(page, f"{part}_loss").text_content())
        assert shown == pytest.approx(loss, abs=0.00051)  # the page shows three decimals

    press(page, "Reset")
    expect(text(page, "epoch")).to_have_text("0")
    press(page, "− layer")
    expect(text(page, "sizes")).to_have_text("2 → 8 → 2")


def test_a_neuron_can_be_picked_and_the_page_fits_a_projector(page):
    box = page.locator(".middle.network .figure").bounding_box()
    first_layer = box["x"] + box["width"] * 3 / 8
    click_for(page, "Layer 1, neuron 1", first_layer, box["y"] + box["height"] / 16)
    click_for(page, "Boundary", box["x"] + 10, box["y"] + 10)
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=20)
    expect(page.get_by_text(re.compile(r"weight -?\d")).first).to_be_visible()
    page.set_viewport_size({"width": 1024, "height": 768})
    for section in page.locator("section:visible:not(#script)").all():
        expect(section).to_be_in_viewport(ratio=0.99)


def test_a_diverging_run_gets_a_message(page):
    choose(page, "Optimiser", "Descent")
    choose(page, "Decay", "0.1")
    choose(page, "Rate", "100")
    press(page, "Play")
    expect(text(page, "warning")).to_contain_text("overflowed")
    expect(text(page, "warning")).to_be_in_viewport()
    expect(page.get_by_role("button", name="Play")).to_be_disabled()
    press(page, "Reset")
    expect(text(page, "warning")).to_be_hidden()
    expect(page.get_by_role("button", name="Play")).to_be_enabled()


def test_tables_are_uploaded_and_their_text_stays_text(page):
    upload(page, "<b>bad.csv", "name,kind\nann,p\nbob,q\n")
    expect(text(page, "problem")).to_contain_text("<b>bad.csv: the playground needs two columns")
    markup = "<img src=nowhere>"
    rows = [f"{n},{n * n},{n % 9}.5,{[markup, '$$q$$'][n % 2]}" for n in range(40)]
    upload(page, "good.csv", "\n".join([f"{markup},area,weight,kind", *rows]))
    expect(text(page, "across")).to_have_text(markup)
    expect(text(page, "class_0")).to_have_text("$$q$$")
    expect(text(page, "problem")).to_be_hidden()
    choose(page, "Up, b", "weight")
    expect(text(page, "up")).to_have_text("weight")
    press(page, "Step")
    expect(text(page, "epoch")).to_have_text("1")
    assert page.locator("img").count() == 0


def test_a_slider_moves_the_single_neuron(page):
    page.get_by_text("One neuron").click()
    expect(text(page, "formula")).to_have_text("σ(−1.00 a − 1.00 b + 0.00)")
    page.locator(".right.neuron").get_by_role("slider").first.press("ArrowRight")
    expect(text(page, "formula")).to_contain_text("σ(−0.99 a")
    loss = text(page, "neuron_loss")
    before = loss.text_content()
    press(page, "Go downhill")
    expect(loss).not_to_have_text(before)
    assert float(loss.text_content()) < float(before)
