"""Servers' addresses, as people paste them."""

import ipaddress
import re
from urllib.parse import quote, urlsplit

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
    path = parts.path.rstrip("/").removesuffix("/chat/completions")
    return parts._replace(path=path, fragment="").geturl()


def chat_completions_url(url: str, model: str) -> str:
    """Azure's portal shows a resource's bare address, or a deployment's with an api-version."""
    parts = urlsplit(url)
    path = parts.path
    if is_azure(url) and path in ("", "/openai"):
        path = f"/openai/deployments/{quote(model, safe='')}" if parts.query else "/openai/v1"
    return parts._replace(path=f"{path}/chat/completions").geturl()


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
