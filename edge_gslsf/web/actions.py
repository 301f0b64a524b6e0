"""What a user can ask the daemon to do. Each answer is one sentence that says what was done."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from edge_gslsf.errors import InputError
from edge_gslsf.web.gateway import Gateway
from edge_gslsf.web.requests import as_json, parameter, read_body

LARGEST_TEXT, LARGEST_MODEL = 10_000, 16 * 10**6  # bytes

Action = Callable[[str, Request, bytes], str]  # of a point, the request and its body


def action_routes(gateway: Gateway) -> list[Route]:
    control = gateway.control

    def install(point: str, _: Request, model: bytes) -> str:
        if not gateway.view.plant().daemon_running:
            raise InputError("only a running daemon can check a model; start it, and try again")
        # The daemon may see another /tmp than this process does.
        with TemporaryDirectory(prefix="upload-", dir=gateway.state_dir) as folder:
            path = Path(folder, "model.npz").absolute()
            path.write_bytes(model)
            try:
                return control.install_model(point, path)
            except InputError as error:
                cause = str(error).replace(f"{path}: ", "").replace(str(path), "the file")
                raise InputError(f"the model was refused, and the present one stays: {cause}") from None

    def route(name: str, action: Action, limit: int = LARGEST_TEXT) -> Route:
        async def act(request: Request) -> Response:
            body = await read_body(request, limit)
            done = await run_in_threadpool(lambda: action(gateway.point(request), request, body))
            return as_json({"done": done})

        return Route(f"/api/{name}", act, methods=["POST"])

    def label(point: str, request: Request, body: bytes) -> str:
        return control.label(point, gateway.clip(request).id, body.decode(errors="replace"))

    def note(point: str, _: Request, body: bytes) -> str:
        control.note(point, body.decode(errors="replace"))
        return "The note is saved."

    return [
        route("relearn", lambda point, *_: control.relearn(point)),
        route("undo", lambda point, *_: control.undo(point)),
        route("accept", lambda point, request, _: control.accept(point, parameter(request, "offer"))),
        route("label", label),
        route("note", note),
        route("model", install, LARGEST_MODEL),
    ]
