"""One decision tree."""

from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from ensemblist_training.methods.method import Fitted, Job
from ensemblist_training.methods.sampling import fit_in_time
from ensemblist_training.methods.scikit import Pair, fit_rows
from ensemblist_training.rows import Rows

SIZE_LIMITS = {"ccp_alpha", "max_depth", "max_leaf_nodes", "min_samples_leaf", "min_samples_split"}

_TREES = Pair(DecisionTreeClassifier, DecisionTreeRegressor)
known_settings = _TREES.known_settings


def fit(job: Job) -> Fitted:
    """Given a limit on its size, the tree is just as the library makes it."""
    is_ours_to_size = SIZE_LIMITS.isdisjoint(job.settings)

    def fit_tree(rows: Rows) -> Fitted:
        # A fully grown tree learns the noise.
        defaults = {"min_samples_leaf": round(len(rows) ** 0.4)} if is_ours_to_size else {}
        tree = fit_rows(_TREES.build(job, defaults), rows, job.task)
        if is_ours_to_size and job.task != "regression":
            # One more row in each leaf, shared as at the root, so that no class is ruled out.
            shares, sizes = tree.tree_.value[:, 0], tree.tree_.n_node_samples[:, None]
            shares[:] = (sizes * shares + shares[0]) / (sizes + 1)
        return Fitted(tree)

    return fit_in_time(job, fit_tree, pilot_rows=5000, power=1.2)
