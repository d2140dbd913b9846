"""The Open Inference Protocol's routes, as KServe, Triton and MLServer have them.

What the protocol calls a model is a predictor here.
"""

from importlib import metadata
from typing import Any

import numpy as np
from fastapi import APIRouter, Response

from ensemblist_service.answering import predict
from ensemblist_service.openapi import documented
from ensemblist_service.protocols.bodies import ANY_OBJECT, published_schema
from ensemblist_service.protocols.inference import PREDICT, PREDICT_PROBA, Inference, InferReply
from ensemblist_service.protocols.tensors import datatype_of
from ensemblist_service.routes.operations import live, require_ready
from ensemblist_service.service import CallParameter, ServiceParameter

router = APIRouter(tags=["Open Inference Protocol"])

_LIVE = "/v2/models/{name}"
_NUMBERED = _LIVE + "/versions/{version}"
_DATATYPES = {"number": "FP64", "boolean": "BOOL"}
_SERVER = {
    "name": "ensemblist",
    "version": metadata.version("ensemblist"),
    "extensions": ["binary_tensor_data"],
}


@router.post(_LIVE + "/infer", openapi_extra=documented(InferReply) | ANY_OBJECT)
@router.post(_NUMBERED + "/infer", include_in_schema=False)
async def infer(
    service: ServiceParameter,
    call: CallParameter,
    name: str,
    version: int | None = None,
    model: str | None = None,
) -> Response:
    """Takes one tensor for each column, or one tensor that holds all columns in order."""
    inference = Inference(await published_schema(service, name, version))
    reply = await predict(service, call, name, inference.read, inference.write, version, model)
    return reply.response()


@router.get(_LIVE)
@router.get(_NUMBERED, include_in_schema=False)
async def model_metadata(
    service: ServiceParameter, name: str, version: int | None = None
) -> dict[str, Any]:
    schema = await published_schema(service, name, version)
    classes = schema.target.classes
    outputs = [_described(PREDICT, datatype_of(np.array(classes)))]
    if classes:
        outputs.append(_described(PREDICT_PROBA, "FP64", len(classes)))
    return {
        "name": name,
        "versions": [str(version or service.shelf.serving(name).live.version.number)],
        "platform": "ensemblist",
        "inputs": [_described(it.name, _DATATYPES.get(it.type, "BYTES")) for it in schema.columns],
        "outputs": outputs,
    }


@router.get(_LIVE + "/ready")
@router.get(_NUMBERED + "/ready", include_in_schema=False)
async def model_ready(
    service: ServiceParameter, name: str, version: int | None = None
) -> dict[str, Any]:
    await published_schema(service, name, version)
    return {"name": name, "ready": True}


@router.get("/v2")
@router.get("/v2/", include_in_schema=False)
async def server_metadata() -> dict[str, Any]:
    return _SERVER


router.get("/v2/health/live")(live)


@router.get("/v2/health/ready")
async def server_ready(service: ServiceParameter) -> dict[str, bool]:
    require_ready(service)
    # The specification names one key, and KServe's client reads the other.
    return {"live": True, "ready": True}


def _described(name: str, datatype: str, *widths: int) -> dict[str, Any]:
    return {"name": name, "datatype": datatype, "shape": [-1, *widths]}
