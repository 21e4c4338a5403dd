"""Servers' addresses, as people paste them."""

import ipaddress
import re
from urllib.parse import parse_qsl, quote, urlsplit

_AZURE = re.compile(r"\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)$")


def checked_url(url: str) -> str:
    """The base address. Raises ValueError, without repeating the address, if it is not one."""
    try:
        parts = urlsplit(url.strip())
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise ValueError("give an address such as http://127.0.0.1:8080/v1")
    if "@" in parts.netloc or not re.fullmatch(r"(api-version=[\w.-]+)?", parts.query):
        raise ValueError("leave keys and passwords out of the address, and use api_key_env")
    path = re.sub(r"/(chat/completions|responses|messages)$", "", parts.path.rstrip("/"))
    return parts._replace(path=path, fragment="").geturl()


def openai_base(url: str, model: str) -> tuple[str, dict[str, str]]:
    """The base address and the query for OpenAI's SDK.

    Azure's portal shows a resource's, a project's or a deployment's address. The resource's own
    `/openai/v1` serves every deployment, and takes no api-version.
    """
    parts = urlsplit(url)
    path, query = parts.path, dict(parse_qsl(parts.query))
    if is_azure(url) and not path and query:
        path = f"/openai/deployments/{quote(model, safe='')}"
    elif is_azure(url) and re.fullmatch(r"|/openai|/models|/api/projects/[^/]+", path):
        path, query = "/openai/v1", {}
    return parts._replace(path=path, query="").geturl(), query


def is_azure(url: str) -> bool:
    parts = urlsplit(url)
    return bool(parts.query or _AZURE.search(parts.hostname or ""))


def is_loopback(url: str) -> bool:
    address = _ip_address(url)
    return address is not None and (address.is_loopback or address.is_unspecified)


def is_private(url: str) -> bool:
    address = _ip_address(url)
    return address is not None and address.is_private


def server_of(url: str) -> tuple[str, int]:
    """Equal for all addresses on one server."""
    parts = urlsplit(url)
    host = "localhost" if is_loopback(url) else parts.hostname or ""
    return host, parts.port or (443 if parts.scheme == "https" else 80)


def _ip_address(url: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address("127.0.0.1" if host.split(".")[-1] == "localhost" else host)
    except ValueError:
        return None
