"""The stateless services that representations call."""

from dataclasses import dataclass, field

from inkseek.inference.runtime import Models, OnnxModels
from inkseek.preprocess.service import LocalPreprocessor, Preprocessor


@dataclass(frozen=True)
class Parts:
    preprocess: Preprocessor = field(default_factory=LocalPreprocessor)
    models: Models = field(default_factory=OnnxModels)
