"""Tables in and out."""

import json
import re
import tempfile
from pathlib import Path
from typing import Annotated, Literal, get_args

from fastapi import APIRouter, Query, Request, Response

from pratique_gateway.actions.change import validated
from pratique_gateway.counts.document import Document
from pratique_gateway.errors import InputError, UnavailableError
from pratique_gateway.files.tables import MAX_BYTES
from pratique_gateway.files.writing import write_table
from pratique_gateway.history.history import History
from pratique_gateway.imports.options import ONLY_FOR, ImportOptions, Kind
from pratique_gateway.imports.run import import_file
from pratique_gateway.ship import Ship
from pratique_gateway.views.paperwork.exports import export_rows
from pratique_gateway.views.paperwork.gi_log import gi_log
from pratique_gateway.web import models_medical as models
from pratique_gateway.web.visit import Medic, Text

router = APIRouter(prefix="/api", tags=["files"])

Export = Literal[Kind, "gi-log"]
_BYTES = "application/octet-stream"
_OPTIONS = Query(
    max_length=10_000,
    description='The options of `pratique import`, as JSON. `{"dry_run": true}` is the preview.',
    json_schema_extra={
        "contentMediaType": "application/json",
        "contentSchema": ImportOptions.model_json_schema(),
    },
)


@router.get("/files", response_model=models.FileKinds)
async def kinds(visit: Medic) -> Document:
    exports = [k for k in get_args(Export) if k != "gi-log" or "norovirus" in visit.profiles]
    return {"imports": get_args(Kind), "exports": exports, "only_for": ONLY_FOR}


@router.post(
    "/imports/{kind}",
    response_model=models.Imported,
    max_body_size=MAX_BYTES,
    openapi_extra={"requestBody": {"required": True, "content": {_BYTES: {}}}},
)
async def import_table(
    visit: Medic, request: Request, kind: Kind, name: Text, options: Annotated[str, _OPTIONS] = "{}"
) -> Document:
    """The body is the file itself, and `name` is what it is called."""
    chosen = _import_options(options)
    ending = re.search(r"(\.[A-Za-z0-9]{1,8}){0,2}\Z", name)
    try:
        with tempfile.TemporaryDirectory(prefix="pratique-") as folder:
            path = Path(folder, "upload" + (ending[0] if ending else ""))
            with path.open("wb") as file:
                async for chunk in request.stream():
                    file.write(chunk)
            report = await visit.office.file(
                import_file, kind, path, chosen, visit.actor, visit.now, name=name
            )
    except OSError as error:
        raise UnavailableError(f"The upload cannot be kept: {error.strerror}.") from error
    return report.document()


def _import_options(text: str) -> ImportOptions:
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError("The options are not JSON.") from error
    if isinstance(fields, dict) and isinstance(groups := fields.get("population"), dict):
        fields["population"] = {group or None: n for group, n in groups.items()}  # "" is everyone
    return validated(ImportOptions, fields)


@router.get("/exports/{kind}", response_class=Response, responses={200: {"content": {_BYTES: {}}}})
async def export_table(
    visit: Medic, kind: Export, format: Literal["csv", "xlsx"] = "csv", voyage: Text = ""
) -> Response:
    """A table that an import reads back, in which no cell runs as a formula."""
    await visit.look_at(f"an export of {kind}")
    name = f"{visit.ship_name}-{kind}.{format}"

    def write(ship: Ship) -> bytes:
        if kind == "gi-log":
            rows = gi_log(History.of_voyage(ship, voyage, visit.now), None)
        else:
            only = History.of_voyage(ship, voyage, visit.now) if voyage else None
            rows = export_rows(ship, kind, only=only)
        with tempfile.TemporaryDirectory(prefix="pratique-") as folder:
            write_table(rows, path := Path(folder, name))
            return path.read_bytes()

    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(await visit.office.file(write), headers=headers, media_type=_BYTES)
