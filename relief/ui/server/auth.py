"""The auth middleware, which checks every request before Streamlit sees it."""

import hashlib
import hmac
import time
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, urlencode

from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from relief import paths
from relief.errors import ReliefError

HOW_TO_GET_IN = (
    "To get in, open the link with ?token= that relief serve printed when it started, or ask the owner for it."
)
AUTH_KEYS = ["redirect_uri", "cookie_secret", "client_id", "client_secret", "server_metadata_url"]
SIGN_IN_COOKIE = "_streamlit_user"


@dataclass
class AuthPolicy:
    """How this server admits people. Until `relief serve` sets it, nobody is admitted."""

    token: str = ""
    sign_in: bool = False
    download_passes: dict[str, float] = field(default_factory=dict)
    """When each sign-in cookie that a page has accepted expires."""

    @property
    def cookie(self) -> tuple[str, str]:
        """The cookie's name and value, both derived from the token, as servers on one host share cookies."""
        name, value = (hmac.new(self.token.encode(), use, hashlib.sha256).hexdigest() for use in (b"name", b"value"))
        return f"relief-{name[:8]}", value

    def has_token(self, cookies: Mapping[str, str]) -> bool:
        name, value = self.cookie
        return bool(self.token) and hmac.compare_digest(cookies.get(name, "").encode(), value.encode())

    def allow_downloads(self, cookies: Mapping[str, str], until: float) -> None:
        if cookie := cookies.get(SIGN_IN_COOKIE):
            self.download_passes[cookie.strip('"')] = until

    def admits(self, request: HTTPConnection) -> bool:
        path = request.scope["path"]
        if not self.sign_in:
            return path == "/_stcore/health" or self.has_token(request.cookies)
        # Pages must load for anyone to sign in, and check access themselves. Downloads and uploads bypass pages.
        is_file = path.startswith(("/media/", "/_stcore/upload_file"))
        return not is_file or self.download_passes.get(request.cookies.get(SIGN_IN_COOKIE, ""), 0) > time.time()


policy = AuthPolicy()


def sign_in_settings() -> dict[str, Any] | None:
    """The OIDC settings. A wrong file stops the server, which never falls back to the token."""
    path = paths.home() / "secrets.toml"
    if not path.exists():
        return None
    try:
        auth = tomllib.loads(path.read_text(encoding="utf-8-sig")).get("auth", {})
    except tomllib.TOMLDecodeError as error:
        raise ReliefError(f"{path} is not valid TOML: {error}") from None
    if missing := [key for key in AUTH_KEYS if not auth.get(key)]:
        raise ReliefError(f"{path}: [auth] needs {', '.join(missing)}.")
    return auth


class AuthMiddleware:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        handler = self.app if scope["type"] == "lifespan" else self._handler(HTTPConnection(scope))
        await handler(scope, receive, send)

    def _handler(self, request: HTTPConnection) -> ASGIApp:
        is_http = request.scope["type"] == "http"
        if is_http and policy.token and "token" in request.query_params:
            return _exchange(request)
        if policy.admits(request):
            return self.app
        advice = "Sign in first." if policy.sign_in else HOW_TO_GET_IN
        return (
            HTMLResponse(f"<title>Relief</title><h1>Relief</h1><p>{advice}</p>", 403)
            if is_http
            else WebSocketClose(1008)
        )


def _exchange(request: HTTPConnection) -> Response:
    """Swap a right token for the cookie, and drop it from the address so that it stays out of shared links."""
    rest = urlencode([(key, value) for key, value in request.query_params.multi_items() if key != "token"])
    response = RedirectResponse("/" + quote(request.scope["path"].lstrip("/")) + (f"?{rest}" if rest else ""), 303)
    if hmac.compare_digest(request.query_params["token"].encode(), policy.token.encode()):
        secure = "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"))
        response.set_cookie(*policy.cookie, httponly=True, samesite="lax", secure=secure)
    return response
