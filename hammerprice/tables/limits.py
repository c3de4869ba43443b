"""How large a table from an untrusted sender may be."""

from dataclasses import dataclass

from hammerprice.errors import TooLarge

CURE = "Send it in parts, or use `hammerprice score`."


@dataclass(frozen=True)
class Limits:
    """Each is checked before the memory that it stands for is spent. None means no limit."""

    unpacked_bytes: int | None = None
    rows: int | None = None
    columns: int | None = None

    def check_bytes(self, count: int) -> None:
        if self.unpacked_bytes is not None and count > self.unpacked_bytes:
            raise TooLarge(f"The table unpacks to more than {self.unpacked_bytes:,} bytes. {CURE}")

    def check_shape(self, rows: int, columns: int) -> None:
        if self.rows is not None and rows > self.rows:
            raise TooLarge(f"The table has more than {self.rows:,} rows. {CURE}")
        if self.columns is not None and columns > self.columns:
            raise TooLarge(f"The table has more than {self.columns:,} columns. Leave out those not needed.")
        self.check_bytes(rows * columns)  # even an empty cell takes a byte, however well it packs


NO_LIMITS = Limits()
