"""The one form in which the server says that something went wrong."""

from starlette.responses import JSONResponse


def problem(status: int, detail: str) -> JSONResponse:
    headers = {"Retry-After": "1"} if status == 503 else None
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, status, headers)
