"""Putting a model on every Triton replica that lacks it, through Triton's own API."""

import logging
from typing import Any

import numpy as np
from google.protobuf.json_format import MessageToJson
from tritonclient.grpc import InferenceServerClient, InferInput
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

from inkseek.arrays import unit
from inkseek.errors import FailedPrecondition
from inkseek.inference.triton.repository import PREFIX, URGENT, Backend, Model, name_of
from inkseek.rpc.calls import CALL_SECONDS, CHECK_SECONDS, outage
from inkseek.rpc.channels import replicas_of

LOAD_SECONDS = 300.0
MODELS_KEPT = 16
FLOAT_AGREEMENT, INT8_AGREEMENT = 0.999, 0.99
"""The least cosine between a replica's output and this process's, for the two to share a fingerprint."""

GONE = ("StatusCode.UNAVAILABLE", "StatusCode.DEADLINE_EXCEEDED", "StatusCode.CANCELLED")
BROKEN = "StatusCode.INTERNAL"

_log = logging.getLogger(__name__)
_OPTIONS = [
    ("grpc.max_receive_message_length", -1),
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.min_reconnect_backoff_ms", 3000),
]


def install(model: Model, address: str, backends: list[Backend]) -> None:
    """Load it wherever it is missing or broken.

    Replicas that are down get the model when they are back, and a call finds that they lack it.
    """
    name, reached, cause = name_of(model.bundle, model.graph), False, f"no address is known for {address}"
    for replica in replicas_of(address):
        try:
            with InferenceServerClient(replica, channel_args=_OPTIONS) as triton:
                try:
                    _verify(triton, name, model)
                except InferenceServerException as failure:
                    if failure.status() == BROKEN:
                        triton.unload_model(name, client_timeout=LOAD_SECONDS)
                    _make_room(triton)
                    _load(triton, name, model, backends)
                    _verify(triton, name, model)
            reached = True
        except InferenceServerException as failure:
            if failure.status() not in GONE:
                raise FailedPrecondition(
                    "MODEL_UNAVAILABLE", f"Triton cannot serve {name}: {failure.message()}"
                ) from None
            cause = failure.message()
    if not reached:
        raise outage("triton", cause)


def tensors_of(arrays: dict[str, np.ndarray]) -> list[Any]:
    return [
        InferInput(name, array.shape, np_to_triton_dtype(array.dtype)).set_data_from_numpy(array)
        for name, array in arrays.items()
    ]


def _load(triton: Any, name: str, model: Model, backends: list[Backend]) -> None:
    """On the first of `backends` that works. One that the server lacks goes to the end, for next time."""
    for attempt, backend in enumerate(list(backends), 1):
        config = MessageToJson(model.config(backend), preserving_proto_field_name=True)
        files = {f"file:1/{path}": source.read_bytes() for path, source in model.files(backend).items()}
        try:
            triton.load_model(name, config=config, files=files, client_timeout=LOAD_SECONDS)
        except InferenceServerException as failure:
            lacking = "backend library" in failure.message() or "No module named" in failure.message()
            if attempt == len(backends) or not lacking:
                raise
            backends.append(backends.pop(0))
        else:
            _log.info("loaded a model on Triton", extra={"fields": {"model": name, "backend": backend}})
            return


def _make_room(triton: Any) -> None:
    """Each training adds a model. One that is dropped too soon is simply loaded again."""
    statistics = triton.get_inference_statistics(client_timeout=CHECK_SECONDS).model_stats
    ours = sorted((each.last_inference, each.name) for each in statistics if each.name.startswith(PREFIX))
    for _, name in ours[: max(0, len(ours) + 1 - MODELS_KEPT)]:
        triton.unload_model(name, client_timeout=LOAD_SECONDS)


def _verify(triton: Any, name: str, model: Model) -> None:
    """Vectors made here and there are mixed in one index, so a device that computes others is refused."""
    result = triton.infer(name, tensors_of(model.sample), priority=URGENT, client_timeout=CALL_SECONDS)
    bound = INT8_AGREEMENT if model.quantised else FLOAT_AGREEMENT
    for output, expected in zip(model.signature.output, model.expected, strict=True):
        # The small constant lets two outputs of all zeros agree.
        theirs, ours = (unit(np.append(each, 1e-6)) for each in (result.as_numpy(output.name), expected))
        if not (theirs.shape == ours.shape and theirs @ ours >= bound):
            raise FailedPrecondition(
                "MODEL_DISAGREES",
                f"Triton's results for {name} have a cosine below {bound} with this machine's; "
                "for an int8 model, use CPUs with VNNI, or reindex with INKSEEK_MODEL_PRECISION=float32",
            )
