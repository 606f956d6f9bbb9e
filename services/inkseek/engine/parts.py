"""The stateless services that representations call."""

from dataclasses import dataclass, field

from inkseek.catalog.store import Store
from inkseek.contour.service import Contours, LocalContours
from inkseek.descriptor.service import Descriptors, LocalDescriptors
from inkseek.inference.runtime import Models, OnnxModels
from inkseek.preprocess.service import LocalPreprocessor, Preprocessor
from inkseek.settings import Settings


@dataclass(frozen=True)
class Parts:
    preprocess: Preprocessor = field(default_factory=LocalPreprocessor)
    contour: Contours = field(default_factory=LocalContours)
    descriptor: Descriptors = field(default_factory=LocalDescriptors)
    models: Models = field(default_factory=OnnxModels)


def parts_for(settings: Settings, store: Store) -> Parts:
    return Parts(models=OnnxModels(settings.threads))
