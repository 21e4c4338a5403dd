"""Each person's private link. It stays the same when a run is resumed."""

import hmac
import os
import secrets
from contextlib import suppress
from pathlib import Path

import msgspec

FILE_NAME = "host.key"


class Keys(msgspec.Struct):
    """The secret and port behind the links. They are not in the store, which may be shared."""

    secret: str
    port: int | None = None
    replaced: dict[str, int] = {}  # How many people have taken over from each first one.

    @classmethod
    def of(cls, folder: Path) -> "Keys":
        with suppress(OSError, msgspec.DecodeError):
            stored = msgspec.json.decode((folder / FILE_NAME).read_bytes(), type=cls)
            if len(stored.secret) >= 64 and 0 < (stored.port or 1) < 65536:
                return stored
        return cls(secrets.token_hex(32))

    def save(self, folder: Path) -> None:
        draft = folder / f"{FILE_NAME}.part"
        draft.unlink(missing_ok=True)
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(msgspec.json.encode(self))
        draft.replace(folder / FILE_NAME)

    def token(self, pseudonym: str) -> str:
        return hmac.new(self.secret.encode(), pseudonym.encode(), "sha256").hexdigest()[:32]
