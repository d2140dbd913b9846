"""Naive Bayes. Each kind gives a joint log-likelihood for each class."""

from typing import Any

import numpy as np
from sklearn import naive_bayes

from ensemblist.graph.node import Node
from ensemblist.graph.steps.dense import Dense
from ensemblist.graph.steps.likelihoods import SquareSum, TableSum
from ensemblist.graph.steps.links import Link
from ensemblist.graph.steps.votes import Exceeds
from ensemblist_training.compilers.compiled import SINGLE_PRECISION, Compiled
from ensemblist_training.compilers.estimators import compiles


@compiles(naive_bayes.GaussianNB)
def _compile_gaussian(estimator: Any, features: Node) -> Compiled:
    base = np.log(estimator.class_prior_) - np.log(2 * np.pi * estimator.var_).sum(axis=1) / 2
    likelihoods = SquareSum(base, estimator.theta_.T, -0.5 / estimator.var_.T.astype(np.float64))
    # A column that is constant in a class gives terms near 1e9, and their rounding shows.
    return Compiled(Link("softmax")(likelihoods(features)), tolerance=SINGLE_PRECISION)


@compiles(naive_bayes.CategoricalNB)
def _compile_categorical(estimator: Any, features: Node) -> Compiled:
    tables = [table.T for table in estimator.feature_log_prob_]
    return Compiled(Link("softmax")(TableSum.of(estimator.class_log_prior_, tables)(features)))


@compiles(naive_bayes.BernoulliNB, naive_bayes.ComplementNB, naive_bayes.MultinomialNB)
def _compile_counting(estimator: Any, features: Node) -> Compiled:
    weights, biases = estimator.feature_log_prob_.T, estimator.class_log_prior_
    if isinstance(estimator, naive_bayes.ComplementNB):
        biases = np.zeros(len(biases))
    if isinstance(estimator, naive_bayes.BernoulliNB):
        absent = np.log(1 - np.exp(weights))
        weights, biases = weights - absent, biases + absent.sum(axis=0)
        if estimator.binarize is not None:
            features = Exceeds(float(estimator.binarize))(features)
    return Compiled(Link("softmax")(Dense(weights, biases)(features)))
