"""A small table with every awkward kind of column, and random pipelines that fit it."""

from importlib import import_module
from importlib.util import find_spec

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import ensemble, linear_model, preprocessing
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.feature_selection import SelectKBest, VarianceThreshold, f_regression
from sklearn.impute import SimpleImputer
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    TunedThresholdClassifierCV,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.svm import SVC, SVR, LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

NUMBERS = ["age", "fare", "debt"]
CATEGORIES = ["sex", "port", "deck"]


def people(n_rows=150, seed=0, task="binary"):
    """The features as pandas would read them, and the target."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "name": [f"person {seed}-{i}" for i in range(n_rows)],
            "age": rng.integers(1, 80, n_rows).astype(float),
            "fare": rng.lognormal(2, 1, n_rows).round(2),
            "debt": rng.normal(0, 3, n_rows),
            "cabin": rng.integers(1, 4, n_rows),
            "sex": rng.choice(["male", "female"], n_rows),
            "port": rng.choice(["S", "C", "Q"], n_rows, p=[0.6, 0.3, 0.1]),
            "deck": rng.choice(list("ABCDEF"), n_rows, p=[0.4, 0.3, 0.2, 0.04, 0.03, 0.03]),
        }
    )
    signal = (
        2 * (frame.sex == "female") + (frame.port == "C") - frame.age / 40 - 0.5 * frame.cabin
    ) + (np.log(frame.fare) + frame.debt / 4 + rng.normal(0, 0.5, n_rows))
    for name in ("age", "port"):
        frame.loc[rng.random(n_rows) < 0.12, name] = np.nan
    if task == "regression":
        return frame, (signal + 10).to_numpy()
    n_classes = 2 if task == "binary" else 3
    return frame, pd.qcut(signal, n_classes, labels=False).to_numpy()


def xgboost_if_installed(kind, settings):
    return [getattr(import_module("xgboost"), kind)(**settings)] if find_spec("xgboost") else []


class Dice:
    def __init__(self, seed, task):
        self.rng = np.random.default_rng(seed)
        self.task = task

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def flip(self):
        return self.pick(True, False)

    def numeric_steps(self):
        imputer = SimpleImputer(
            strategy=self.pick("mean", "median", "most_frequent", "constant"),
            add_indicator=self.flip(),
        )
        step = self.pick(
            "passthrough",
            preprocessing.StandardScaler(with_mean=self.flip()),
            preprocessing.MinMaxScaler(feature_range=(-1, 2), clip=self.flip()),
            preprocessing.MaxAbsScaler(clip=self.flip()),
            preprocessing.RobustScaler(with_centering=self.flip()),
            preprocessing.PowerTransformer(standardize=self.flip()),
            preprocessing.QuantileTransformer(
                n_quantiles=20, output_distribution=self.pick("uniform", "normal")
            ),
            preprocessing.Normalizer(self.pick("l1", "l2", "max")),
            preprocessing.Binarizer(threshold=9.0),
            preprocessing.KBinsDiscretizer(
                4,
                encode=self.pick("ordinal", "onehot", "onehot-dense"),
                strategy=self.pick("uniform", "quantile"),
                dtype=self.pick(None, np.float32),
            ),
            make_pipeline(
                preprocessing.StandardScaler(),
                preprocessing.PolynomialFeatures(
                    self.pick(2, 3), interaction_only=self.flip(), include_bias=self.flip()
                ),
            ),
            PCA(2, whiten=self.flip()),
            make_union(preprocessing.StandardScaler(), TruncatedSVD(1, random_state=0)),
        )
        return Pipeline([("impute", imputer), ("step", step)])

    def encoder(self):
        dtype = self.pick(np.float64, np.float32)
        grouping = self.pick({}, {"min_frequency": 12}, {"max_categories": 3})
        return self.pick(
            preprocessing.OneHotEncoder(
                handle_unknown=self.pick("error", "ignore", "infrequent_if_exist"),
                drop=self.pick(None, "first", "if_binary"),
                sparse_output=self.flip(),
                dtype=dtype,
                **grouping,
            ),
            preprocessing.OrdinalEncoder(encoded_missing_value=-2, dtype=dtype, **grouping),
            preprocessing.OrdinalEncoder(
                handle_unknown="use_encoded_value",
                unknown_value=self.pick(-1, np.nan),
                encoded_missing_value=-2,
                **grouping,
            ),
            preprocessing.TargetEncoder(
                target_type="continuous" if self.task == "regression" else "auto"
            ),
        )

    def preprocessing(self):
        imputer = self.pick(
            "passthrough",
            SimpleImputer(strategy="most_frequent"),
            SimpleImputer(strategy="constant", fill_value="none given"),
        )
        columns = ColumnTransformer(
            [
                ("numbers", self.numeric_steps(), NUMBERS),
                ("text", Pipeline([("impute", imputer), ("encode", self.encoder())]), CATEGORIES),
                ("cabin", self.pick("passthrough", "drop", self.encoder()), ["cabin"]),
                ("log", self.pick("drop", preprocessing.FunctionTransformer(np.log1p)), ["fare"]),
            ],
            sparse_threshold=self.pick(0.0, 1.0),
            transformer_weights=self.pick(None, {"numbers": 0.3}),
        )
        after = self.pick(
            "passthrough",
            "passthrough",
            preprocessing.StandardScaler(with_mean=False),
            SelectKBest(f_regression, k=4),
            VarianceThreshold(),
        )
        return [("columns", columns), ("after", after)]

    def estimator(self):
        small = {"n_estimators": 4, "max_depth": 4, "random_state": 0}
        boosted = {**small, "n_jobs": 1}
        if self.task == "regression":
            return self.pick(
                DecisionTreeRegressor(random_state=0),
                ensemble.RandomForestRegressor(**small),
                ensemble.GradientBoostingRegressor(**small),
                ensemble.AdaBoostRegressor(n_estimators=4, random_state=0),
                LGBMRegressor(**boosted, verbose=-1, min_child_samples=5),
                *xgboost_if_installed("XGBRegressor", boosted),
                linear_model.Ridge(),
                linear_model.ElasticNet(0.01),
                SVR(),
                MLPRegressor(hidden_layer_sizes=4, max_iter=5, random_state=0),
            )
        return self.pick(
            DecisionTreeClassifier(random_state=0),
            ensemble.RandomForestClassifier(**small),
            ensemble.ExtraTreesClassifier(**small),
            ensemble.GradientBoostingClassifier(**small),
            ensemble.HistGradientBoostingClassifier(max_iter=4, min_samples_leaf=5),
            ensemble.AdaBoostClassifier(n_estimators=4, random_state=0),
            ensemble.BaggingClassifier(
                self.pick(None, linear_model.LogisticRegression()),
                n_estimators=3,
                max_features=0.7,
                random_state=0,
            ),
            LGBMClassifier(**boosted, verbose=-1, min_child_samples=5),
            *xgboost_if_installed("XGBClassifier", boosted),
            linear_model.LogisticRegression(),
            linear_model.RidgeClassifier(),
            linear_model.SGDClassifier(self.pick("hinge", "log_loss"), random_state=0),
            LinearSVC(),
            SVC(),
            GaussianNB(var_smoothing=1e-3),
            MLPClassifier(hidden_layer_sizes=4, max_iter=5, random_state=0),
        )

    def wrapped(self, member):
        """A wrapper around what `member()` makes, or just that."""

        def several():
            return [("first", member()), ("dropped", "drop"), ("second", member())]

        choices = [member, member, lambda: GridSearchCV(member(), {}, cv=2)]
        if self.task == "regression":
            choices += [
                lambda: ensemble.VotingRegressor(several(), weights=[1, 5, 2]),
                lambda: ensemble.StackingRegressor(several(), self.estimator(), cv=2),
                lambda: TransformedTargetRegressor(member(), func=np.log, inverse_func=np.exp),
            ]
        else:
            method = self.pick("sigmoid", "isotonic", "temperature")
            voting = self.pick("soft", "hard")
            choices += [
                lambda: ensemble.VotingClassifier(several(), voting=voting, weights=[1, 5, 2]),
                lambda: ensemble.StackingClassifier(several(), self.estimator(), cv=2),
                lambda: CalibratedClassifierCV(member(), method=method, cv=2),
            ]
        if self.task == "binary":
            positive = self.pick(None, 0, 1)
            choices += [
                lambda: FixedThresholdClassifier(member(), threshold=0.25, pos_label=positive),
                lambda: TunedThresholdClassifierCV(member(), cv=0.3, random_state=0),
            ]
        return self.pick(*choices)()

    def model(self):
        def pipeline():
            return Pipeline([*self.preprocessing(), ("model", self.wrapped(self.estimator))])

        return self.wrapped(pipeline)


def random_model(seed, frame, target, task):
    """A fitted model. Not every mix of parts can be fitted, so it draws until one can."""
    dice = Dice(seed, task)
    while True:
        try:
            model = dice.model().fit(frame, target)
            model.predict(frame.head(2))
        except (AttributeError, TypeError, ValueError):
            continue
        return model
