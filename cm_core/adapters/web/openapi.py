"""Describes the routes as OpenAPI, from the signatures of their functions."""

import json
from collections.abc import Iterable
from typing import Any

from pydantic import TypeAdapter
from starlette.responses import Response

from cm_core.adapters.web.rest import Endpoint
from cm_core.version import VERSION

Schema = dict[str, Any]

_TEXT = {"type": "string"}
_FAILURE = {
    "type": "object",
    "properties": {"error": {"type": "object", "properties": {"code": _TEXT, "message": _TEXT}}},
}


def describe(endpoints: Iterable[Endpoint]) -> str:
    shared_schemas: dict[str, Schema] = {}
    paths: dict[str, Schema] = {}
    for endpoint in endpoints:
        methods = paths.setdefault(endpoint.path, {})
        methods[endpoint.method.lower()] = _operation(endpoint, shared_schemas)
    description = {
        "openapi": "3.1.0",
        "info": {"title": "Context Memory", "version": VERSION},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": shared_schemas,
            "responses": {"Failure": {"description": "It names the cause.", "content": _as_json(_FAILURE)}},
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }
    # In a reply, the field loses the underscore that Python needs.
    return json.dumps(description).replace('"from_"', '"from"')


def _operation(endpoint: Endpoint, shared_schemas: dict[str, Schema]) -> Schema:
    request = _schema_of(endpoint.request_model, shared_schemas)
    parameters: list[Schema] = [{"name": "workspace", "in": "query", "schema": _TEXT}]
    operation: Schema = {
        "operationId": endpoint.function.__name__,
        "description": " ".join((endpoint.function.__doc__ or "").split()),
        "parameters": parameters,
        "responses": {
            "200": {"description": "Done.", "content": _reply(endpoint, shared_schemas)},
            "default": {"$ref": "#/components/responses/Failure"},
        },
    }
    for header in endpoint.headers.values():
        parameters.append({"name": header, "in": "header", "schema": _TEXT})
    if endpoint.audio_parameter:
        operation["requestBody"] = {"content": {"audio/*": {"schema": {"type": "string", "format": "binary"}}}}
    elif endpoint.method == "GET":
        for name, schema in request["properties"].items():
            is_required = name in request.get("required", ())
            parameters.append({"name": name, "in": "query", "required": is_required, "schema": schema})
    elif request["properties"]:
        operation["requestBody"] = {"required": True, "content": _as_json(request)}
    return operation


def _reply(endpoint: Endpoint, shared_schemas: dict[str, Schema]) -> Schema:
    if endpoint.result_type is Response:
        return {"*/*": {}}
    schema = _schema_of(endpoint.result_type, shared_schemas)
    for each in (schema, *shared_schemas.values()):
        if "warnings" in each.get("properties", {}):
            each["properties"]["warning_codes"] = {"type": "array", "items": _TEXT}
    return _as_json(schema)


def _schema_of(kind: Any, shared_schemas: dict[str, Schema]) -> Schema:
    """The schemas that it refers to are added to `shared_schemas`."""
    schema = TypeAdapter(kind).json_schema(ref_template="#/components/schemas/{model}")
    shared_schemas.update(schema.pop("$defs", {}))
    return schema


def _as_json(schema: Schema) -> Schema:
    return {"application/json": {"schema": schema}}
