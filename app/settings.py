"""Everything that an operator can set. Each setting is also read from HAMMERPRICE_<ITS NAME>."""

from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, PositiveInt, SecretStr, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from hammerprice.errors import InvalidOption

PREFIX = "HAMMERPRICE_"
MEGABYTE = 1 << 20
SHORTEST_KEY = 16


def _words(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


Words = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_words)]
Secrets = Annotated[tuple[SecretStr, ...], NoDecode, BeforeValidator(_words)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    models: Path = Path("models")
    demo_models: Path | None = None  # served only until `models` holds a model
    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65_535)
    workers: PositiveInt = 1
    access_log: bool = True

    api_keys: Secrets = ()
    api_keys_file: Path | None = None
    allow_keyless: bool = False
    allowed_hosts: Words = ()
    cors_origins: Words = ()

    max_body_mb: PositiveInt = 64
    max_rows: PositiveInt = 100_000
    max_shapley_rows: PositiveInt = 5_000
    max_answer_lines: PositiveInt = 1_000_000
    max_curve_points: PositiveInt = 5_000_000

    pool_threads: PositiveInt = 2
    pool_places: PositiveInt = 64
    pool_memory_mb: PositiveInt = 2_048
    cache_mb: PositiveInt = 32
    pinned_versions: PositiveInt = 4
    reload_seconds: float = Field(0.5, gt=0)
    upload_seconds: float = Field(120, gt=0)
    shutdown_seconds: PositiveInt = 60

    @classmethod
    def read(cls, **options: object) -> Self:
        """From the environment, under the options that are not None."""
        given = {name: value for name, value in options.items() if value is not None}
        try:
            return cls(**given)  # type: ignore[arg-type]
        except ValidationError as error:
            faults = (f"{PREFIX}{str(fault['loc'][0]).upper()}: {fault['msg']}." for fault in error.errors())
            raise InvalidOption(" ".join(faults)) from None

    @property
    def max_body_bytes(self) -> int:
        return self.max_body_mb * MEGABYTE

    def checked_keys(self) -> list[str]:
        """The API keys. Refuses settings that would let strangers in by mistake."""
        keys = [key.get_secret_value() for key in self.api_keys] + self._keys_in_file()
        if any(len(key) < SHORTEST_KEY or not key.isascii() for key in keys):
            raise InvalidOption(
                f"An API key needs {SHORTEST_KEY} or more ASCII characters. Try `openssl rand -hex 24`."
            )
        if not (keys or self.allow_keyless or _is_loopback(self.host)):
            raise InvalidOption(
                f"On {self.host}, anybody who can reach this machine could read your sales. "
                f"Set {PREFIX}API_KEYS or {PREFIX}API_KEYS_FILE; or, if something else keeps strangers out, "
                f"{PREFIX}ALLOW_KEYLESS=1."
            )
        return keys

    def _keys_in_file(self) -> list[str]:
        if self.api_keys_file is None:
            return []
        try:
            keys = self.api_keys_file.read_text("utf-8-sig", "replace").split()
        except OSError as error:
            raise InvalidOption(f"Cannot read the keys in {self.api_keys_file}: {error.strerror}.") from None
        if not keys:
            raise InvalidOption(f"{self.api_keys_file} holds no key. Write one on each line.")
        return keys


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
