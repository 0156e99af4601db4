"""Asking the OpenID Connect provider who someone is. Nothing here touches the database."""

import hashlib
import logging
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

from django.conf import settings
from django.core.cache import cache
from django.utils.http import urlsafe_base64_encode
from django.utils.translation import gettext as _

from queues.common import limits, oauth, text
from queues.common.errors import Forbidden, Problem
from queues.common.oauth import InvalidResponse, Refused, request, require, require_tls

_log = logging.getLogger(__name__)
_DISCOVERY_SECONDS = 300
_NAME_CLAIMS = ("preferred_username", "email", "name")
_BASIC, _POST = "client_secret_basic", "client_secret_post"
# For providers that do not percent-decode the header, as RFC 6749 2.3.1 asks.
_BASIC_UNENCODED = "client_secret_basic, not encoded"
_ACCEPTED_METHOD = "oidc-client-auth"


class ProviderFailed(Problem):
    status = 502
    code = "provider_failed"


class AuthRequest(NamedTuple):
    """What the browser that began a sign-in must bring back."""

    state: str
    nonce: str
    verifier: str


class Claims(NamedTuple):
    issuer: str
    subject: str
    groups: frozenset[str]
    # Candidates for a new account's name, best first.
    names: list[str]
    email: str


def is_set() -> bool:
    return bool(settings.OIDC_ISSUER)


def begin(callback_url: str) -> tuple[str, AuthRequest]:
    """Where to send the browser."""
    with _step(_("The sign-on provider cannot be reached, or is not set up right.")):
        endpoint = _provider_metadata()["authorization_endpoint"]
    auth_request = AuthRequest(secrets.token_urlsafe(), secrets.token_urlsafe(), secrets.token_urlsafe(64))
    query = {
        "response_type": "code",
        "client_id": settings.OIDC_CLIENT_ID,
        "redirect_uri": callback_url,
        "scope": " ".join(dict.fromkeys(["openid", *settings.OIDC_SCOPES])),
        "state": auth_request.state,
        "nonce": auth_request.nonce,
        "code_challenge": urlsafe_base64_encode(hashlib.sha256(auth_request.verifier.encode()).digest()),
        "code_challenge_method": "S256",
    }
    return f"{endpoint}{'&' if '?' in endpoint else '?'}{urlencode(query)}", auth_request


def refusal(error: str) -> Forbidden:
    """For a browser that came back with no code."""
    _log.warning("Single sign-on failed. The provider refused (%s)", oauth.error_word(error))
    return Forbidden(_("The sign-on provider did not sign you in."))


def finish(callback_url: str, auth_request: AuthRequest, code: str) -> Claims:
    from queues.operations.auth import id_tokens

    with _step(_("The sign-on provider did not confirm this sign-in.")):
        provider = _provider_metadata()
        tokens = _exchange_code(provider, callback_url, code, auth_request.verifier)
    with _step(_("The sign-on provider's answer is not valid for this site.")):
        claims = id_tokens.verified_claims(provider, tokens["id_token"], auth_request.nonce)
        require(_is_plain(claims["iss"]) and _is_plain(claims["sub"]), "The issuer or subject is not short, plain text")
        groups, user_info = _groups(claims), {}
        if "userinfo_endpoint" in provider and (groups is None or not _texts(_NAME_CLAIMS, claims)):
            user_info = _user_info(
                provider, tokens, claims["sub"], is_needed=groups is None and not _is_overage(claims)
            )
        if groups is None and (groups := _groups(user_info)) is None:
            raise _groups_unknown(_is_overage(claims) or _is_overage(user_info))
        names, emails = _texts(_NAME_CLAIMS, claims, user_info), _texts(("email",), claims, user_info)
        return Claims(claims["iss"], claims["sub"], groups, [*names, claims["sub"]], emails[0] if emails else "")


def _user_info(provider: dict[str, Any], tokens: dict[str, Any], subject: str, is_needed: bool) -> dict[str, Any]:
    headers = {"Authorization": f"Bearer {tokens['access_token']}"}
    try:
        user_info = request("GET", provider["userinfo_endpoint"], headers=headers)
        require(user_info.get("sub") == subject, "The user info is about someone else")
    except (InvalidResponse, OSError) as error:
        if is_needed:
            raise
        _log.warning("Single sign-on got no user info (%s)", oauth.cause(error))
        return {}
    return user_info


def _groups(claims: dict[str, Any]) -> frozenset[str] | None:
    """None if they are not stated. Only an empty list says that the person has none."""
    groups = _claim(claims, settings.OIDC_GROUPS_CLAIM)
    if groups in (None, "") or _is_overage(claims):
        return None
    groups = [groups] if isinstance(groups, str) else groups
    require(isinstance(groups, list), "The groups claim is not a list")
    require(not groups or any(isinstance(each, str) for each in groups), "The groups claim is not a list of names")
    require(len(groups) <= limits.GROUPS_PER_PERSON, "The groups claim has too many groups")
    return frozenset(filter(_is_plain, groups))


def _claim(claims: Any, name: str) -> Any:
    """Dots lead into objects, as in `realm_access.roles`, unless a claim has that very name."""
    if not isinstance(claims, dict):
        return None
    outer, dot, inner = name.partition(".")
    return _claim(claims.get(outer), inner) if dot and name not in claims else claims.get(name)


def _is_overage(claims: dict[str, Any]) -> bool:
    """Whether the provider says that it left the groups out, as Entra ID does above 200."""
    name = settings.OIDC_GROUPS_CLAIM
    return name in (claims.get("_claim_names") or ()) or (
        name == "groups" and claims.get("hasgroups") in (True, "true")
    )


def _groups_unknown(is_overage: bool) -> Forbidden:
    if is_overage:
        _log.warning(
            "Single sign-on failed. The provider left out the claim %r, because this person has too many groups. "
            "Have it send only the groups that are assigned to the application, or use app roles.",
            settings.OIDC_GROUPS_CLAIM,
        )
        detail = _("You are in too many groups for the sign-on provider to send them. Ask an admin.")
        return Forbidden(detail, code="too_many_groups")
    _log.warning(
        "Single sign-on failed. It got no claim named %r. If this person has groups, check "
        "CONTROLROOM_OIDC_GROUPS_CLAIM, CONTROLROOM_OIDC_SCOPES and what the provider sends.",
        settings.OIDC_GROUPS_CLAIM,
    )
    return Forbidden(_("The sign-on provider sent no groups for you. Ask an admin."), code="groups_not_sent")


def _texts(names: tuple[str, ...], *sources: dict[str, Any]) -> list[str]:
    return [claims[name] for claims in sources for name in names if _is_plain(claims.get(name))]


def _is_plain(claim: object) -> bool:
    if not isinstance(claim, str):
        return False
    return 0 < len(claim) <= limits.CLAIM_LENGTH and "\n" not in claim and not text.UNSTORABLE.search(claim)


def _provider_metadata() -> dict[str, Any]:
    issuer = settings.OIDC_ISSUER.rstrip("/")
    if (provider := cache.get(issuer)) is None:
        provider = request("GET", f"{issuer}/.well-known/openid-configuration")
        require(provider["issuer"].rstrip("/") == issuer, "The provider's issuer is not CONTROLROOM_OIDC_ISSUER")
        require_tls(provider["authorization_endpoint"])
        require_tls(provider["token_endpoint"])
        cache.set(issuer, provider, _DISCOVERY_SECONDS)
    return provider


def _exchange_code(provider: dict[str, Any], callback_url: str, code: str, verifier: str) -> dict[str, Any]:
    form = {"grant_type": "authorization_code", "code": code, "redirect_uri": callback_url, "code_verifier": verifier}
    method, *others = _client_auth_methods(provider)
    try:
        return request("POST", provider["token_endpoint"], **_as_client(method, form))
    except Refused as error:
        if not others:
            raise
        _log.warning("Single sign-on was refused with %s (%s), and tries %s", method, str(error), others[0])
        is_client_refused = error.word != "invalid_grant"
    try:
        tokens = request("POST", provider["token_endpoint"], **_as_client(others[0], form))
    except Refused as error:
        # The client was accepted, but the first try has spent the code. The next sign-in will work.
        if is_client_refused and error.word == "invalid_grant":
            cache.set(_ACCEPTED_METHOD, others[0], None)
        raise
    cache.set(_ACCEPTED_METHOD, others[0], None)
    return tokens


def _client_auth_methods(provider: dict[str, Any]) -> list[str]:
    """One or two, best first. A provider lists what it supports, not what this client was registered with."""
    if settings.OIDC_CLIENT_AUTH:
        return [settings.OIDC_CLIENT_AUTH]
    offered = provider.get("token_endpoint_auth_methods_supported") or [_BASIC]
    if _POST in offered:
        methods = [_BASIC, _POST] if _BASIC in offered else [_POST]
    else:
        methods = [_BASIC] if _as_client(_BASIC, {}) == _as_client(_BASIC_UNENCODED, {}) else [_BASIC, _BASIC_UNENCODED]
    return methods[::-1] if cache.get(_ACCEPTED_METHOD) == methods[-1] else methods


def _as_client(method: str, form: dict[str, str]) -> dict[str, Any]:
    client, secret = settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET
    if method == _POST:
        return {"data": form | {"client_id": client, "client_secret": secret}}
    return {"data": form, "auth": (quote(client, ""), quote(secret, "")) if method == _BASIC else (client, secret)}


@contextmanager
def _step(failure: str) -> Iterator[None]:
    import jwt

    try:
        yield
    except (jwt.PyJWTError, OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        _log.warning("Single sign-on failed. %s (%s)", failure, oauth.cause(error))
        raise ProviderFailed(failure) from None
