"""Progress and messages, on standard error."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress, TimeElapsedColumn

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        console.print(
            ("warning: " if record.levelno >= logging.WARNING else "") + record.getMessage()
        )


def show_messages() -> None:
    logger = logging.getLogger("uav_detect")
    logger.handlers, logger.propagate = [_Messages()], False
    logger.setLevel(logging.INFO)


@contextmanager
def bar(title: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Gives a function to call with the amount done."""
    columns = (*Progress.get_default_columns(), TimeElapsedColumn())
    with Progress(
        *columns, console=console, disable=not console.is_terminal, refresh_per_second=4
    ) as progress:
        task = progress.add_task(title, total=total)
        yield lambda done: progress.update(task, completed=done)


def counted[T](items: Iterable[T], title: str, total: int | None) -> Iterator[T]:
    with bar(title, total) as advance:
        for done, item in enumerate(items, 1):
            yield item
            advance(done)
