"""The estimators that no library fits for us."""

from itertools import starmap

import numpy as np

from ensemblist.graph.node import Node
from ensemblist.graph.steps.bins import Bin
from ensemblist.graph.steps.dense import Dense
from ensemblist.graph.steps.likelihoods import TableSum
from ensemblist.graph.steps.links import Link
from ensemblist.graph.steps.trees import LEAF, Tree, Trees
from ensemblist.graph.steps.votes import ArgMax
from ensemblist_training.compilers.compiled import Compiled
from ensemblist_training.compilers.estimators import compile_estimator, compiles, members_on
from ensemblist_training.compilers.scikit.bagging import averaged
from ensemblist_training.compilers.scikit.trees import are_trees, mean_of_trees
from ensemblist_training.methods.bagging import Bag
from ensemblist_training.methods.bayes_net import BayesNet
from ensemblist_training.methods.binned import Binned
from ensemblist_training.methods.network import Network
from ensemblist_training.methods.rule_list import Rule, RuleList


@compiles(Network)
def _compile_network(network: Network, features: Node) -> Compiled:
    *hidden, last = starmap(Dense, zip(network.weights, network.biases, strict=True))
    for layer in hidden:
        features = Link("silu")(layer(features))
    return Compiled(Link("softmax")(last(features)) if network.is_classifier else last(features))


@compiles(Bag)
def _compile_bag(bag: Bag, features: Node) -> Compiled:
    if are_trees(bag.members):
        return Compiled(mean_of_trees(bag.members, features, bag.columns))
    return averaged(list(map(members_on(features), bag.members, bag.columns)))


@compiles(Binned)
def _compile_binned(binned: Binned, features: Node) -> Compiled:
    return compile_estimator(binned.classifier, Bin.of(binned.bins.edges)(features))


@compiles(BayesNet)
def _compile_bayes_net(net: BayesNet, codes: Node) -> Compiled:
    sizes = np.array([table.shape[1] for table in net.tables])
    values = np.concatenate([table.reshape(-1, len(net.log_priors)) for table in net.tables])
    return Compiled(Link("softmax")(TableSum(net.log_priors, sizes, net.parents, values)(codes)))


@compiles(RuleList)
def _compile_rules(rule_list: RuleList, features: Node) -> Compiled:
    """One flag for each rule, and then the answer of the first that is set."""
    trees = [_as_tree(rule, i) for i, rule in enumerate(rule_list.rules)]
    first_rule = ArgMax()(Trees.of(trees, np.zeros(len(trees)))(features))
    answers = TableSum.of(np.zeros(rule_list.answers.shape[1]), [rule_list.answers])
    return Compiled(answers(first_rule))


def _as_tree(rule: Rule, output: int) -> Tree:
    """Node 2i asks condition i, node 2i + 1 is its failure, and only the last node gives 1."""
    nodes = np.arange(2 * len(rule) + 1, dtype=np.int32)
    feature, threshold = np.full(len(nodes), LEAF), np.zeros(len(nodes))
    left, right, missing_left = nodes + 2, nodes + 1, np.zeros(len(nodes), bool)
    left_categories = {}
    for node, condition in zip(nodes[:-1:2].tolist(), rule, strict=True):
        feature[node], threshold[node] = condition.feature, condition.value
        missing_left[node] = condition.takes_gaps != condition.is_negated
        if condition.is_negated:
            left[node], right[node] = right[node], left[node]
        if condition.is_category:
            left_categories[node] = np.array([condition.value], np.int32)
    # Explanations by tree would be of the flags, so any covers that add up will do.
    cover = np.asarray(0.5 ** ((nodes + 1) // 2))
    values = (nodes == nodes[-1])[:, None].astype(np.float64)
    return Tree(
        feature, threshold, left, right, missing_left, cover, values, output, left_categories
    )
