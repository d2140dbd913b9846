"""Open Inference requests, written from the specification."""

import json
import struct

import numpy as np

DATATYPES = {"age": "FP64", "income": "FP64", "city": "BYTES", "member": "BOOL"}
JSON_LENGTH = "inference-header-content-length"


def tensors(rows):
    return [
        {"name": name, "datatype": kind, "shape": [len(rows)], "data": [row[name] for row in rows]}
        for name, kind in DATATYPES.items()
    ]


def in_binary(inputs, **fields):
    """The body and the headers. As in the Python clients, a missing text is "None"."""
    described, blobs = [], []
    for tensor in map(dict, inputs):
        data = tensor.pop("data")
        if tensor["datatype"] == "BYTES":
            texts = [str(cell).encode() for cell in data]
            blobs.append(b"".join(struct.pack("<I", len(text)) + text for text in texts))
        else:
            dtype = tensor["datatype"].lower().replace("fp", "float")
            blobs.append(np.array(data, float).astype(dtype).tobytes())
        described.append(tensor | {"parameters": {"binary_data_size": len(blobs[-1])}})
    text = json.dumps({"inputs": described, **fields}).encode()
    return {"content": text + b"".join(blobs), "headers": {JSON_LENGTH: str(len(text))}}
