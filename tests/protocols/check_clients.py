"""Check that other projects' own clients get the answers of /predict.

Their dependencies conflict with ours and with each other's, so each takes a venv of its own. With
`ensemblist demo` running, and CLIENT one of tritonclient[http], kserve, mlserver, mlflow-skinny:

    python3 -m venv --clear .venv-client
    .venv-client/bin/pip install -c tests/protocols/requirements-clients.txt \
        CLIENT pandas requests scipy
    .venv-client/bin/python tests/protocols/check_clients.py CLIENT 127.0.0.1:8000 penguins \
        training/ensemblist_training/demo/penguins.csv
"""

import asyncio
import json
import sys

import numpy as np
import pandas as pd
import requests

CLIENT, ADDRESS, NAME, TABLE = sys.argv[1:]
URL = f"http://{ADDRESS}"


def arrays_of(frame, inputs):
    """Each input as the metadata describes it, with None for a missing text."""
    for described in inputs:
        name, datatype = described["name"], described["datatype"]
        if datatype == "BYTES":
            yield name, datatype, frame[name].to_numpy(object, na_value=None)
        else:
            yield name, datatype, frame[name].to_numpy(bool if datatype == "BOOL" else float)


def with_triton(frame):
    import tritonclient.http as triton
    from tritonclient.utils import InferenceServerException

    client = triton.InferenceServerClient(ADDRESS)
    assert client.is_server_live() and client.is_server_ready() and client.is_model_ready(NAME)
    assert not client.is_model_ready("absent")
    described = client.get_model_metadata(NAME)
    zipped = {"request_compression_algorithm": "gzip", "model_version": described["versions"][0]}
    for label, binary, options in [
        ("binary", True, {}),
        ("JSON", False, {}),
        ("gzip", True, zipped),
    ]:
        inputs = [
            triton.InferInput(name, [len(cells)], datatype).set_data_from_numpy(cells, binary)
            for name, datatype, cells in arrays_of(frame, described["inputs"])
        ]
        result = client.infer(NAME, inputs, **options)
        yield f"tritonclient, {label}", result.as_numpy("predict"), result.as_numpy("predict_proba")
    try:
        client.infer(NAME, inputs[1:])
    except InferenceServerException as error:
        assert inputs[0].name() in error.message()
    else:
        raise AssertionError("a request without its first column was answered")


def with_kserve(frame):
    import kserve
    from kserve.inference_client import InferenceRESTClient, RESTConfig

    client = InferenceRESTClient(RESTConfig(protocol="v2"))
    run = asyncio.new_event_loop().run_until_complete
    assert run(client.is_server_live(URL)) and run(client.is_server_ready(URL))
    assert run(client.is_model_ready(URL, NAME))
    described = requests.get(f"{URL}/v2/models/{NAME}").json()["inputs"]
    for label in ("binary", "JSON"):
        inputs = []
        for name, datatype, cells in arrays_of(frame, described):
            data = cells.tolist() if label == "JSON" else None
            inputs.append(kserve.InferInput(name, [len(cells)], datatype, data))
            if data is None:
                inputs[-1].set_data_from_numpy(cells)
        reply = run(client.infer(URL, kserve.InferRequest(NAME, inputs), NAME))
        outputs = {output.name: output.as_numpy() for output in reply.outputs}
        yield f"kserve, {label}", outputs["predict"], outputs.get("predict_proba")


def with_mlserver(frame):
    from mlserver.codecs import NumpyCodec, PandasCodec
    from mlserver.types import InferenceResponse

    # Its codec cannot encode a missing text.
    texts = dict.fromkeys(frame.select_dtypes(exclude=["number", "bool"]).columns, "")
    request = PandasCodec.encode_request(frame.fillna(texts), use_bytes=False)
    reply = requests.post(f"{URL}/v2/models/{NAME}/infer", json=request.model_dump())
    predicted, *scores = InferenceResponse.model_validate(reply.json()).outputs
    yield "MLServer, pd", predicted.data.root, NumpyCodec.decode_output(*scores) if scores else None


def with_mlflow(frame):
    from mlflow.pyfunc.scoring_server.client import ScoringServerClient

    client = ScoringServerClient(*ADDRESS.split(":"))
    client.ping()
    forms = {
        "frame": frame,
        "records": frame.to_dict("records"),
        "columns": {name: cells.to_numpy() for name, cells in frame.items()},
        "array": frame.to_numpy(),
    }
    for label, data in forms.items():
        reply = client.invoke(data)
        yield f"MLflow, {label}", reply.get_predictions()[0], reply.get("probabilities")


CLIENTS = {
    "tritonclient[http]": with_triton,
    "kserve": with_kserve,
    "mlserver": with_mlserver,
    "mlflow-skinny": with_mlflow,
}


def main():
    columns = requests.get(f"{URL}/models/{NAME}").json()["schema"]["columns"]
    frame = pd.read_csv(TABLE)[[column["name"] for column in columns]]
    rows = json.loads(frame.to_json(orient="records", double_precision=15))
    expected = requests.post(f"{URL}/predict/{NAME}", json={"rows": rows}).json()
    for label, predicted, scores in CLIENTS[CLIENT](frame):
        labels = [it.decode() if isinstance(it, bytes) else it for it in predicted]
        assert labels == expected["predictions"], label
        assert np.array_equal(scores, expected.get("probabilities")), label
        print(f"{label}: the same {len(labels)} answers")


if __name__ == "__main__":
    main()
