"""A record's trained models, as plain arrays in one .npz file. Nothing is pickled."""

import io
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

import msgspec
import numpy as np

from optplay.core.arrays import Array
from optplay.core.settings.resolved import Settings, Surface
from optplay.core.train.state import Model
from optplay.scenarios.record import WEIGHTS
from optplay.scenarios.writing import replace_file

Trained: TypeAlias = tuple[str, Settings, Model, float | None]  # last, its validation loss


def save_models(record: Path, models: Sequence[Trained]) -> None:
    """Model i's arrays are named "i/...", and "models" is a JSON list that describes them."""
    arrays: dict[str, Any] = {}
    index = []
    for number, (label, settings, model, val_loss) in enumerate(models):
        table = settings.to_table()
        loss = val_loss if val_loss is None or math.isfinite(val_loss) else None
        index.append({"label": label, "val_loss": loss, "settings": table})
        arrays |= {
            f"{number}/{name}": array for name, array in model_arrays(settings, model).items()
        }
    arrays["models"] = np.array(msgspec.json.encode(index).decode())
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    replace_file(record / WEIGHTS, buffer.getvalue())


def model_arrays(settings: Settings, model: Model) -> dict[str, Array]:
    """A model's tensors in PyTorch's shapes, with the fitted preprocessing."""
    problem = settings.problem
    if isinstance(problem, Surface):
        return {"point": model.theta}
    arrays = {}
    for tensor in problem.architecture.tensors:
        values = tensor.view(model.theta[None])[0]
        arrays[tensor.name] = values if tensor.is_matrix else values[:, 0]
    if problem.architecture.norm.name == "batch":
        arrays["running_mean"], arrays["running_var"] = model.statistics
    pipeline = problem.rows.data.pipeline.to_arrays()
    return arrays | {f"pipeline.{name}": array for name, array in pipeline.items()}
