"""What a case works with: the options, new servers, and a way to report."""

import traceback
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from tempfile import TemporaryDirectory

from tests.live.installation import Installation
from tests.live.server import Server

DATABASES = ["sqlite", "postgresql"]


@dataclass
class Run:
    options: Namespace
    postgresql: str
    failed: list[str] = field(default_factory=list)
    server_env: dict[str, str] = field(default_factory=dict)

    @contextmanager
    def apart(self, part: str) -> Iterator[None]:
        """A failure in this part fails the run in the end, but the other parts are still measured."""
        try:
            yield
        except Exception:
            print(f"  FAILED: {part}\n{traceback.format_exc()}", flush=True)
            self.failed.append(part)

    @property
    def serve_options(self) -> list[str]:
        return ["--workers", str(self.options.workers)] if self.options.workers else []

    @contextmanager
    def installation(self, database: str) -> Iterator[Installation]:
        url = self.postgresql if database == "postgresql" else ""
        with TemporaryDirectory(prefix="bench-") as folder, Installation(folder, postgresql=url) as made:
            yield made

    @contextmanager
    def server(self, database: str) -> Iterator[Server]:
        """`controlroom serve` with its default settings but for `--workers`, on a new database."""
        with (
            self.installation(database) as made,
            Server(made.with_admin(), *self.serve_options, **self.server_env) as server,
        ):
            try:
                yield server
            except Exception as error:
                error.add_note(server.log[-5000:])
                raise


def report(subject: str, rate: float, compared_with: dict[str, float | None] | None = None) -> None:
    ratios = [f"{rate / other:5.2f} × {name}" for name, other in (compared_with or {}).items() if other]
    print(f"  {subject:<48}{rate:>9,.0f} items/s   {'   '.join(ratios)}".rstrip(), flush=True)


def at_least(figure: float, target: float, unit: str = "") -> str:
    return _judged(f"at least {target:,g}{unit}", figure / target, met=figure >= target)


def under(figure: float, target: float, unit: str = "") -> str:
    return _judged(f"under {target:,g}{unit}", figure / target, met=figure < target)


def _judged(target: str, ratio: float, *, met: bool) -> str:
    return f"[{'met' if met else 'MISSED'}: target {target}, {ratio:.2f} of it]"
