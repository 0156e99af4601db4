"""Secrets, read as assets."""

import re
from typing import Any

from django.http import HttpResponse
from django.utils.translation import gettext as _
from rest_framework.request import Request

from queues.access import authorization
from queues.api.core.replies import reply
from queues.api.uipath import base, odata
from queues.common import text
from queues.common.codec import Input
from queues.models import Secret
from queues.operations.secrets import reading

_ANY = 10**18 - 1


class Wanted(Input, rename="camel", kw_only=True):
    asset_name: str
    robot_key: str = ""
    supports_credentials_proxy_disconnected: bool = False


def _asset(secret: Secret) -> dict[str, Any]:
    # Without the last, the SDK reads no credential unless it has a robot key.
    asset = {"Id": secret.id, "Name": secret.name, "AllowDirectApiAccess": True}
    value = secret.decrypted()
    if isinstance(value, str):
        asset |= {"ValueType": "Text" if secret.plain else "Secret", "Value": value, "StringValue": value}
        asset |= {"IntValue": int(value) if re.fullmatch("-?[0-9]{1,15}", value) else None}
        asset |= {"BoolValue": {"true": True, "false": False}.get(value.lower())}
        return asset | {"SecretValue": value, "CredentialPassword": value}
    fields = {name.lower(): part for name, part in value.items()}
    return asset | {
        "ValueType": "Credential" if "password" in fields else "KeyValueList",
        "CredentialUsername": fields.get("username"),
        "CredentialPassword": fields.get("password"),
        "KeyValueList": [{"Key": name, "Value": part} for name, part in value.items()],
    }


class _Reading(base.ProtocolView):
    def queue_ids(self) -> list[int]:
        """A folder path may name a queue too, for a bot whose queues have different secrets of one name."""
        queues = authorization.visible_queues(self.actor).values_list("id", flat=True)
        if folder := self.folder():
            return list(queues.filter(folder=folder))
        return list(queues.filter(name_key=text.caseless(self.folder_name())) or queues)

    def asset(self, name: str) -> dict[str, Any]:
        advice = _(
            "Several of this bot's queues have a secret named “%(name)s”. Send a queue's name as the folder path."
        )
        target = reading.only_queue_with(self.actor, self.queue_ids(), name, if_several=advice)
        return _asset(reading.read(self.actor, target, name))


class ForRobot(_Reading):
    def post(self, request: Request) -> HttpResponse:
        return reply(self.asset(self.body(Wanted).asset_name))


class Filtered(_Reading):
    def get(self, request: Request) -> HttpResponse:
        def exists(name: str) -> bool:
            return not reading.by_queue(name).keys().isdisjoint(self.queue_ids())

        given = odata.options(self.http, ("$filter", "$top", "$skip"))
        if not (tests := odata.equalities(given.get("$filter", ""), ["Name"], exists)):
            raise base.not_served(_("Assets are read one at a time. Send $filter=Name eq 'NAME'."))
        skip, top = odata.number(given, "$skip", _ANY), odata.number(given, "$top", _ANY)
        return reply({"@odata.count": 1, "value": [self.asset(tests["Name"])][skip:][:top]})
