"""What an operator can set. Each field is also the variable `ENSEMBLIST_<FIELD>`."""

from pathlib import Path
from typing import Any, Self

from pydantic import (
    Field,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from ensemblist.errors import InputError
from ensemblist.registry.location import DEFAULT_REGISTRY

_PREFIX = "ENSEMBLIST_"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=_PREFIX, env_ignore_empty=True, frozen=True)

    registry: Path = DEFAULT_REGISTRY
    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    workers: PositiveInt = 1
    default_predictor: str | None = None
    access_log: bool = False

    api_key: SecretStr | None = None
    api_key_file: Path | None = None
    allow_anonymous: bool = False

    max_body_bytes: PositiveInt = 16 * 2**20
    max_rows: PositiveInt = 100_000
    max_waiting: PositiveInt = 256
    body_timeout_seconds: PositiveFloat = 30
    # Longer than a proxy keeps its own end, or it would reuse a connection as we close it.
    keep_alive_seconds: PositiveInt = 75
    drain_seconds: PositiveInt = 25
    cache_mb: PositiveInt = 512

    @classmethod
    def of(cls, **flags: Any) -> Self:
        """The environment's settings, overridden by the flags that are not None."""
        try:
            return cls(**{name: value for name, value in flags.items() if value is not None})
        except ValidationError as error:
            problem = error.errors()[0]
            name = str(problem["loc"][0])
            raise InputError(
                f"The setting {name} ({_PREFIX}{name.upper()}) cannot be {problem['input']!r}. "
                f"{problem['msg']}."
            ) from None

    def key(self) -> bytes | None:
        """The API key, from wherever it was given."""
        if self.api_key is not None and self.api_key_file:
            raise InputError(f"Set only one of {_PREFIX}API_KEY and {_PREFIX}API_KEY_FILE.")
        if self.api_key_file:
            key = self.api_key_file.read_bytes().strip()
        elif self.api_key is not None:
            key = self.api_key.get_secret_value().strip().encode()
        else:
            return None
        if not key:
            raise InputError(f"The API key in {self.api_key_file or _PREFIX + 'API_KEY'} is blank.")
        return key
