"""The published models that inkseek can convert, and where their files come from."""

import json
from dataclasses import dataclass
from pathlib import Path

from inkseek.errors import FailedPrecondition, Unavailable
from inkseek.inference.bundle import SHIPPED
from inkseek.settings import Settings

WEIGHTS = "model.safetensors"
TOKENIZER = "tokenizer.json"


@dataclass(frozen=True)
class Checkpoint:
    name: str
    family: str
    """The `model_type` of its config.json."""
    files: tuple[str, ...]
    training_data: str
    licence: str = "Apache-2.0"

    @property
    def priors(self) -> Path:
        """The folder of the constants that were fitted to this model."""
        return SHIPPED / self.family


CHECKPOINTS = (
    Checkpoint("google/siglip-base-patch16-224", "siglip", (WEIGHTS, TOKENIZER), "WebLI (Zhai et al. 2023)"),
    Checkpoint("facebook/dinov2-small", "dinov2", (WEIGHTS,), "LVD-142M (Oquab et al. 2023)"),
)


def chosen(settings: Settings) -> Checkpoint:
    wanted = settings.model
    if settings.model_dir:
        try:
            wanted = json.loads((settings.model_dir / "config.json").read_bytes())["model_type"]
        except (OSError, ValueError, KeyError) as error:
            raise FailedPrecondition(
                "MODEL_UNAVAILABLE", f"INKSEEK_MODEL_DIR must hold a model's config.json: {error}"
            ) from None
    for checkpoint in CHECKPOINTS:
        if wanted in (checkpoint.name, checkpoint.family):
            return checkpoint
    names = " or ".join(checkpoint.name for checkpoint in CHECKPOINTS)
    raise FailedPrecondition(
        "MODEL_UNAVAILABLE",
        f"inkseek cannot use the model {wanted!r}: set INKSEEK_MODEL to {names}, "
        "or INKSEEK_MODEL_DIR to a folder with a copy of one",
    )


def fetch(checkpoint: Checkpoint, settings: Settings) -> Path:
    """The folder that holds the checkpoint's files: the user's, or a download."""
    folder = settings.model_dir or _download(checkpoint)
    if missing := [name for name in checkpoint.files if not (folder / name).is_file()]:
        raise FailedPrecondition(
            "MODEL_UNAVAILABLE", f"INKSEEK_MODEL_DIR ({folder}) lacks {' and '.join(missing)}"
        )
    return folder


def _download(checkpoint: Checkpoint) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        paths = [Path(hf_hub_download(checkpoint.name, name)) for name in checkpoint.files]
    except Exception as error:  # The hub, its HTTP client and its storage client share no base class.
        raise Unavailable(
            "MODEL_UNAVAILABLE",
            f"the model hub did not give {checkpoint.name} ({str(error).strip().splitlines()[0]}). Put its "
            f"config.json and {' and '.join(checkpoint.files)} in a folder, and set INKSEEK_MODEL_DIR to it",
        ) from error
    return paths[0].parent
