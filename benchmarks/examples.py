"""The examples' accuracy over ten seeds.

python -m benchmarks.examples [TITANIC_FILE]
"""

import sys
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean, stdev
from tempfile import TemporaryDirectory

from sklearn.datasets import load_breast_cancer

import ensemblist

EXAMPLES = Path(__file__).parent.parent / "examples"


def report(name, table):
    figures, champions = defaultdict(list), Counter()
    for seed in range(10):
        with TemporaryDirectory() as registry:
            config = EXAMPLES / name / "config.toml"
            version = ensemblist.train(
                table, name=name, config=config, seed=seed, registry=registry
            )
        champion = version.model().record
        champions[champion.name] += 1
        if champion.recipe.search:
            figures["cross-validation"].append(max(it["accuracy"] for it in champion.recipe.search))
        figures["training"].append(champion.standing.training["accuracy"])
        figures["validation"].append(champion.validation["accuracy"])
        figures["test"].append(champion.test["accuracy"])
        figures["one row, us"].append(champion.one_row_us)
    print(f"{name}: champions {dict(champions)}")
    for rows, values in figures.items():
        print(f"  {rows:18} {mean(values):.3f} +- {stdev(values):.3f}")


if __name__ == "__main__":
    report("breast_cancer", load_breast_cancer(as_frame=True).frame)
    for file in sys.argv[1:]:
        report("titanic", file)
