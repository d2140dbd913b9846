from msgspec.structs import replace

from ensemblist.manifest import Baseline, Standing
from ensemblist.report.summary import cautions, findings
from tests.versions import make_version


def manifest_with(champion, *verdicts):
    """Errors of 0.40, 0.42 and so on, against a baseline of 0.8."""
    manifest = make_version("regression").manifest
    standings = [champion, *(Standing(verdict=verdict) for verdict in verdicts)]
    models = [replace(it, standing=s) for it, s in zip(manifest.models, standings, strict=False)]
    baseline = Baseline(description="the mean", validation={"rmse": 0.8}, test={})
    return replace(manifest, models=models, baseline=baseline)


def test_the_findings_say_what_won_by_how_much_and_how_surely():
    champion = Standing(validation_intervals={"rmse": (0.35, 0.45)})
    won, margin, sureness, test = findings(manifest_with(champion, "tied", "worse"))
    assert "averaging won among 3 models" in won
    assert "RMSE of 0.400 (95% interval 0.350 to 0.450)" in won
    assert "4.8% less error than the best other model, lightgbm, and 50.0% less" in margin
    assert "cannot tell it from lightgbm," in sureness
    assert "200 test rows" in test


def test_a_lead_is_called_sure_only_when_every_test_agrees():
    assert "every other" in " ".join(findings(manifest_with(Standing(), "worse", "worse")))
    doubted = manifest_with(Standing(), "better", "worse")
    assert "every other" not in " ".join(findings(doubted))
    assert "less accurate than lightgbm" in " ".join(cautions(doubted))


def test_the_cautions_name_a_useless_champion_and_a_poor_test():
    champion = Standing(
        beats_baseline=False,
        validation_intervals={"rmse": (0.35, 0.45)},
        test_intervals={"rmse": (0.5, 0.6)},
    )
    useless, poor_test, _ = cautions(manifest_with(champion))
    assert "not proven better" in useless
    assert "worse on the test rows" in poor_test
    assert len(list(cautions(manifest_with(Standing())))) == 1
