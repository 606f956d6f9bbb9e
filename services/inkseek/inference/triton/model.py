"""What Triton's Python backend runs. It is sent with a bundle's graph, and inkseek's own runtime."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np
import triton_python_backend_utils as triton  # type: ignore[import-not-found]

from inkseek.inference.bundle import Bundle
from inkseek.inference.runtime import OnnxModels


class TritonPythonModel:
    def initialize(self, arguments: dict[str, str]) -> None:
        config = json.loads(arguments["model_config"])
        self._inputs, self._outputs = ([each["name"] for each in config[end]] for end in ("input", "output"))
        self._bundle = Bundle(Path(__file__).parent)
        self._models = OnnxModels(int(os.environ.get("INKSEEK_THREADS") or len(os.sched_getaffinity(0))))

    def execute(self, requests: list[Any]) -> list[Any]:
        """One run for the whole batch. Triton batches only the graphs whose rows are independent."""
        parts = {
            name: [triton.get_input_tensor_by_name(request, name).as_numpy() for request in requests]
            for name in self._inputs
        }
        batch = {name: np.concatenate(arrays) for name, arrays in parts.items()}
        results = self._models.run(self._bundle, "model", batch, urgent=True)
        ends = np.cumsum([len(array) for array in parts[self._inputs[0]]])[:-1]
        return [
            triton.InferenceResponse(list(map(triton.Tensor, self._outputs, own)))
            for own in zip(*(np.split(result, ends) for result in results), strict=True)
        ]
