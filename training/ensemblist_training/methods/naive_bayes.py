"""Naive Bayes on bins, which suit skewed numbers, categories and gaps alike."""

from dataclasses import replace

from sklearn.naive_bayes import CategoricalNB

from ensemblist.schema.columns import Task
from ensemblist_training.methods.binned import Binned, Bins
from ensemblist_training.methods.method import Fitted, Job
from ensemblist_training.methods.scikit import fit_rows


def known_settings(task: Task) -> set[str]:
    return {"alpha", "n_bins"}


def fit(job: Job) -> Fitted:
    bins = Bins.learn(job)
    classifier = CategoricalNB(alpha=job.settings.get("alpha", 1.0), min_categories=bins.sizes)
    rows = replace(job.rows, matrix=bins.codes(job.rows.matrix))  # type: ignore[arg-type]
    return Fitted(Binned(bins, fit_rows(classifier, rows, job.task)))
