"""The OpenAPI document. Bodies are msgspec's to describe, and the examples are the registry's."""

from collections.abc import Mapping
from typing import Any

import msgspec
from fastapi import FastAPI

from ensemblist.schema.columns import ColumnType
from ensemblist.version import Version
from ensemblist_service.guards.failures import Failure
from ensemblist_service.messages import ARROW, CSV, JSON

Json = dict[str, Any]

_CELL_TYPES: dict[ColumnType, list[str]] = {
    "number": ["number"],
    "boolean": ["boolean"],
    "category": ["string", "number", "boolean"],
    "date": ["string"],
    "text": ["string"],
}


def _schema(shape: Any) -> Json:
    """With its references written out, so that it can stand anywhere in the document."""
    (schema,), parts = msgspec.json.schema_components([shape], ref_template="{name}")

    def expand(node: Any) -> Any:
        if isinstance(node, list):
            return [expand(item) for item in node]
        if not isinstance(node, dict):
            return node
        if "$ref" in node:
            return expand(parts[node["$ref"]])
        if "prefixItems" in node:
            # Tuples as plain arrays, which more of the tools that read the document understand.
            return {"type": "array", "items": {"anyOf": expand(node["prefixItems"])}}
        return {key: expand(value) for key, value in node.items() if key != "discriminator"}

    return dict(expand(schema))


def _array(items: Json) -> Json:
    return {"type": "array", "minItems": 1, "items": items}


def _object(**properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties)}


def _rows_body(row: Json) -> Json:
    by_column = _object(columns=_array({"type": "string"}), data=_array(_array({})))
    content = {
        JSON: {"schema": {"anyOf": [_object(rows=_array(row)), by_column]}},
        CSV: {"schema": {"type": "string"}},
        ARROW: {"schema": {"type": "string", "format": "binary"}},
    }
    return {"required": True, "content": content}


def documented(reply: Any, *, takes_rows: bool = False, query: Any = None) -> Json:
    """A route's `openapi_extra`, from the types of its reply and of what `Call.query` reads."""
    extra: Json = {"responses": {"200": {"content": {JSON: {"schema": _schema(reply)}}}}}
    if takes_rows:
        extra["requestBody"] = _rows_body({"type": "object"})
    if query:
        extra["parameters"] = [
            {"name": name, "in": "query", "schema": schema}
            for name, schema in _schema(query)["properties"].items()
        ]
    return extra


def build_document(api: FastAPI, live: Mapping[str, Version], needs_key: bool) -> Json:
    # FastAPI keeps the document that it gives, so the changes go into a copy.
    document: Json = msgspec.json.decode(msgspec.json.encode(api.openapi()))
    paths = document["paths"]
    examples = {name: {"rows": [version.encoder.example_row()]} for name, version in live.items()}
    for operations in paths.values():
        for operation in operations.values():
            _complete(operation, examples)
    generic = paths["/predict/{name}"]["post"]
    own_paths = {
        f"/predict/{name}": {"post": _for_predictor(generic, version, examples[name])}
        for name, version in live.items()
    }
    document["paths"] = own_paths | paths
    components = document.setdefault("components", {})
    schemas = components.setdefault("schemas", {})
    schemas["Failure"] = _schema(Failure)
    for fastapis_own in ("HTTPValidationError", "ValidationError"):
        schemas.pop(fastapis_own, None)
    if needs_key:
        components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        document["security"] = [{"key": []}]
    return document


def _complete(operation: Json, examples: Json) -> None:
    operation["responses"].pop("422", None)
    operation["responses"]["default"] = {
        "description": "Any failure.",
        "content": {JSON: {"schema": {"$ref": "#/components/schemas/Failure"}}},
    }
    for parameter in operation.get("parameters", []):
        if (parameter["in"], parameter["name"]) == ("path", "name"):
            parameter["examples"] = {name: {"value": name} for name in examples}
    content = operation.get("requestBody", {}).get("content", {})
    if ARROW in content:
        content[JSON]["examples"] = {name: {"value": body} for name, body in examples.items()}


def _for_predictor(generic: Json, version: Version, example: Json) -> Json:
    schema = version.manifest.schema
    cells = {
        column.name: {"type": [*_CELL_TYPES[column.type], "null"]} for column in schema.columns
    }
    body = _rows_body(_object(**cells))
    body["content"][JSON]["example"] = example
    return generic | {
        "tags": ["Your predictors"],
        "summary": f"Predict {schema.target.name}",
        "operationId": f"predict_{version.predictor}",
        "parameters": [entry for entry in generic["parameters"] if entry["in"] != "path"],
        "requestBody": body,
    }
