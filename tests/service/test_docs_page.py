from tests.report.conftest import browser  # noqa: F401
from tests.serving import PATIENCE_SECONDS, running_server


def test_the_page_asks_for_the_key_and_runs_its_example_offline(stocked, browser):  # noqa: F811
    with running_server(stocked.path, api_key="sesame") as server:
        page = browser.new_page()
        page.set_default_timeout(PATIENCE_SECONDS * 1000)
        outside = []
        page.route(
            lambda url: not url.startswith(server.url),
            lambda route: outside.append(route.request.url) or route.abort(),
        )
        page.goto(f"{server.url}/docs")
        page.get_by_label("API key").fill("sesame")
        page.get_by_role("button", name="Open").click()
        page.get_by_text("Predict churned").click()
        with page.expect_response("**/predict/binary") as sent:
            page.get_by_role("button", name="Execute").click()
        assert sent.value.json()["predictor"] == "binary"
        assert not outside
