"""The claim that carries an item's completion, and what it got."""

from collections.abc import Callable
from contextlib import suppress
from typing import Generic, TypeVar

from controlroom_client.completion import Completion
from controlroom_client.errors import ApiError, ControlRoomError, Unreachable
from controlroom_client.held_item import HeldItem

Nothing = TypeVar("Nothing")


class NextClaim(Generic[Nothing]):
    """For one thread at a time. Call `release` at the end."""

    def __init__(self, claim: Callable[[Completion], HeldItem | Nothing], is_stopping: Callable[[], bool]) -> None:
        self._claim, self._is_stopping = claim, is_stopping
        self._got: HeldItem | Nothing | Unreachable | None = None

    def carry(self, completion: Completion) -> None:
        if self._got is not None or self._is_stopping():
            return
        try:
            got = self._claim(completion)
        except ApiError:
            # The fault may be the claim's or the result's. Each is sent again alone, and so gets its own error.
            return
        except Unreachable as error:
            if not completion.is_recorded:
                raise
            self._got = error
        else:
            # A result that is still to be recorded may make work, or room for it.
            if completion.is_recorded or isinstance(got, HeldItem):
                self._got = got

    def take(self) -> HeldItem | Nothing | None:
        """None if a claim is still to be made."""
        got, self._got = self._got, None
        if isinstance(got, Unreachable):
            raise got
        return got

    def release(self) -> None:
        """Give back an item that was claimed and not taken."""
        with suppress(ControlRoomError):
            if isinstance(got := self.take(), HeldItem):
                got.release()
