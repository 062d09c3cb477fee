"""The stored formats, apart from the classes that compute. `docs/formats.md` describes them for users.

A name or a field here never changes. A new field needs a default, and keys that are not known are ignored.
"""

from __future__ import annotations

from typing import Any, Literal

from msgspec import Struct
from numpy import ndarray

from labelmend.options import Options

# The JSON files of a folder


class Manifest(Struct):
    kind: str
    format: int
    files: list[str] = []


class RunSettings(Struct):
    task: str
    options: Options
    classes: Classes
    columns: list[Column]
    key_columns: list[Column]
    shard_starts: list[int]
    cleaned: str
    added: list[str]
    like: str | None


class Answer(Struct):
    row: int
    key: str
    columns: tuple[Column, ...]
    label: str | None
    random: bool = False


class AppliedAnswer(Struct):
    row: int
    key: str
    label: str
    now_at: int | None


class ModelSettings(Struct):
    parts: list[str]
    label_type: str


# What `model.npz` holds

Sparse = tuple[ndarray, ndarray, ndarray]  # data, indices and row starts


class Part(Struct, tag_field="object"):
    """Its tag is its stored name."""


class Classes(Part, tag="classes"):
    names: list[str]
    merged: dict[str, list[str]]


class Column(Part, tag="column"):
    name: str
    role: Literal["text", "number", "category", "vector", "terms"]
    width: int = 1
    cased: bool = False


class Encoder(Part, tag="encoder"):
    name: str
    width: int
    revision: str | None = None


class Vocabulary(Part, tag="vocabulary"):
    slots: ndarray


class Scale(Part, tag="scale"):
    knots: ndarray
    values: ndarray
    flags_missing: bool


class Levels(Part, tag="levels"):
    names: list[str]


class Featurizer(Part, tag="featurizer"):
    columns: list[Column]
    vocabulary: Vocabulary | None
    dense: dict[str, Scale | Levels]
    centres: dict[str, ndarray]


class Hubs(Part, tag="hubs"):
    vocabulary: Vocabulary
    leads: Sparse


class Entities(Part, tag="entities"):
    names: list[str]
    near: Sparse
    hubs: Hubs


class Inputs(Part, tag="inputs"):
    featurizer: Featurizer
    entities: Entities | None


class WordModel(Part, tag="word_model"):
    starts: ndarray
    classes: ndarray
    weights: ndarray
    telling: ndarray
    bias: ndarray


class Forest(Part, tag="forest"):
    roots: ndarray
    nodes: ndarray
    thresholds: ndarray
    share_starts: ndarray
    share_classes: ndarray
    shares: ndarray
    classes: int


class Network(Part, tag="network"):
    hidden: ndarray
    hidden_bias: ndarray
    output: ndarray
    output_bias: ndarray


class Discriminant(Part, tag="discriminant"):
    weights: ndarray
    bias: ndarray


class Neighbours(Part, tag="neighbours"):
    vectors: ndarray
    targets: Sparse
    classes: int


class Ensemble(Part, tag="committee"):
    words: list[WordModel]
    numbers: list[Forest | Network | Discriminant]
    vectors: list[list[Neighbours | Network | Discriminant]]


class StackedEnsemble(Part, tag="classifier"):
    committee: Ensemble
    weights: ndarray
    bias: ndarray


class RobustModel(Part, tag="robust_model"):
    classes: Classes
    columns: list[Column]
    encoder: Encoder | None
    inputs: Inputs
    classifier: StackedEnsemble
    centres: ndarray | None
    summary: dict[str, Any]


class WeakLearner(Part, tag="transfer_weak_learner"):
    words: list[WordModel]
    forest: Forest | None


class Vote(Part, tag="transfer_vote"):
    voters: list[Classifier]
    weights: ndarray


class Doubled(Part, tag="transfer_doubled"):
    classifier: Classifier


class Projected(Part, tag="transfer_projected"):
    classifier: Classifier
    projection: ndarray


class Decoded(Part, tag="transfer_decoded"):
    classifier: Classifier
    meanings: ndarray


class TransferLearner(StackedEnsemble, tag="transfer_learner"):
    pass


Classifier = TransferLearner | WeakLearner | Vote | Doubled | Projected | Decoded


class TransferModel(Part, tag="transfer_model"):
    classes: Classes
    featurizer: Featurizer
    classifier: Classifier
    summary: dict[str, Any]


class DiffusionColumns(Part, tag="diffusion_columns"):
    poster: str
    replier: str
    topic: str
    topic_text: str | None


class Themes(Part, tag="diffusion_themes"):
    slots: ndarray
    weights: ndarray


class History(Part, tag="diffusion_history"):
    users: list[str]
    topics: list[str]
    places: ndarray
    scores: dict[str, ndarray]
    counts: dict[str, ndarray]
    camps: dict[str, ndarray]
    themes: Themes
    signatures: ndarray


class DiffusionLearner(Part, tag="diffusion_learner"):
    model: TransferModel
    version: str | None


class DiffusionModel(Part, tag="diffusion_model"):
    columns: DiffusionColumns
    history: History
    sources: list[str]
    learner: DiffusionLearner
    summary: dict[str, Any]
