from ensemblist.registry.live import Trial
from ensemblist_service.loading.shadow import Shadows
from tests.versions import make_rows, make_version, with_column

ROWS = make_rows(n=200)


def outcomes_of(store, shelf, number, n_requests=1):
    store.set_trial("churn", "shadow", Trial(version=number, share=1))
    shelf.refresh()
    serving, outcomes = shelf.serving("churn"), []
    shadows = Shadows(outcomes.append)

    def encode(encoder):
        return encoder.encode(ROWS).matrix

    answer = serving.live.model.answer(encode(serving.live.version.encoder))
    for _ in range(n_requests):
        shadows.offer(serving, serving.live, answer, encode)
    shadows.start()
    shadows.stop()
    return outcomes


def test_a_shadow_reports_its_agreement(store, shelf):
    (outcome,) = outcomes_of(store, shelf, 2)
    live, shadow = (store.load("churn", number).model().predict(ROWS) for number in (1, 2))
    assert 0 < outcome.n_agreed == (live == shadow).sum() < outcome.n_rows == 200


def test_a_request_that_the_shadow_would_refuse_counts_as_failed(store, shelf):
    store.publish("churn", with_column(make_version(), 0, name="years"))
    assert [outcome.failed for outcome in outcomes_of(store, shelf, 4)] == [True]


def test_a_shadow_that_falls_behind_skips_requests(store, shelf):
    assert 0 < len(outcomes_of(store, shelf, 2, n_requests=100)) < 100
