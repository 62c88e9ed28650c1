"""One job's whole config, and which of its settings it would use."""

from dataclasses import dataclass, field

from tabtrain.config.dataset import DatasetConfig, SplitConfig
from tabtrain.config.evaluation import EvaluationConfig
from tabtrain.config.network import LossConfig, ModelConfig, OptimizerConfig, TrainingConfig
from tabtrain.config.parsing import Seed, field_types, flatten, plain
from tabtrain.errors import UserError


@dataclass(frozen=True)
class Experiment:
    dataset: DatasetConfig = field(default_factory=DatasetConfig)
    model: ModelConfig = field(default_factory=ModelConfig)
    loss: LossConfig = field(default_factory=LossConfig)
    optimizer: OptimizerConfig = field(default_factory=OptimizerConfig)
    training: TrainingConfig = field(default_factory=TrainingConfig)
    split: SplitConfig = field(default_factory=SplitConfig)
    evaluation: EvaluationConfig = field(default_factory=EvaluationConfig)
    # Weights and batch order only. The split has its own seed, so that runs stay paired.
    seed: Seed = 0

    def unused_settings(self) -> dict[str, str]:
        """Each setting that has no effect on this job, with what it would need."""
        has_layers = self.model.hidden != ()
        is_adam = self.optimizer.name in ("adam", "adamw")
        is_auto = self.model.recipe == "auto"
        embedding = self.model.embedding or ("piecewise" if is_auto else "none")
        by_default = is_auto or self.optimizer.name == "adamw"
        has_decay = by_default or bool(self.optimizer.weight_decay)
        kind = self.split.kind
        needs = {
            "model.activation": (has_layers, "a hidden layer"),
            "model.dropout": (has_layers, "a hidden layer"),
            "model.normalization": (has_layers, "a hidden layer"),
            "model.linear_path": (has_layers, "a hidden layer"),
            "model.bins": (embedding in ("piecewise", "both"), "a piecewise embedding"),
            "model.embedding_size": (embedding != "none", "model.embedding"),
            "model.cautious_decay": (has_decay, "optimizer.weight_decay"),
            "loss.gamma": (self.loss.name == "focal", "loss=focal"),
            "loss.delta": (self.loss.name == "huber", "loss=huber"),
            "optimizer.momentum": (not is_adam, "optimizer=sgd or rmsprop"),
            "optimizer.beta_1": (is_adam, "optimizer=adam or adamw"),
            "optimizer.beta_2": (is_adam, "optimizer=adam or adamw"),
            "training.patience": (self.training.early_stopping, "training.early_stopping=true"),
            "split.test_size": (kind in ("holdout", "time"), "split=holdout or time"),
            "split.column": (kind == "time", "split=time"),
            "split.seed": (kind != "time", "a split other than time"),
            "evaluation.sensitivity": (
                self.evaluation.threshold == "sensitivity",
                "evaluation.threshold=sensitivity",
            ),
        }
        return {key: need for key, (used, need) in needs.items() if not used}


DEFAULTS = dict(flatten(plain(Experiment())))


def refuse_misplaced(key: str) -> None:
    """Name the home of a setting that is given under the wrong group, or under none."""
    group, _, name = key.rpartition(".")
    if key in DEFAULTS or group not in ("", *field_types(Experiment)):
        return
    name = "learning_rate" if name == "lr" else name
    if homes := [f"'{known}'" for known in DEFAULTS if known.rpartition(".")[2] == name]:
        raise UserError(f"Unknown setting '{key}'. Did you mean {' or '.join(homes)}?")
