from typing import Any

from rest_framework.request import Request

from queues.api.core.base import ApiView
from queues.operations.auth import token_guards


class ManagerView(ApiView):
    """Anyone else is refused before a name is looked up, and so does not learn which names exist."""

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        token_guards.require_manager(self.actor)
