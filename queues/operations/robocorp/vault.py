"""Secrets as Robocorp's vault gives them: encrypted for a key that the task has made."""

import os
from base64 import b64decode, b64encode
from typing import TYPE_CHECKING, Any

from django.utils.translation import gettext as _

from queues.access import authorization
from queues.access.authorization import Actor, QueueAccess
from queues.common import codec
from queues.common.errors import Invalid, NotFound
from queues.operations.secrets import reading

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.rsa import RSAPublicKey

SCHEME = "robocloud-vault-transit-v2"
_KEY_BITS = range(2048, 8192 + 1)
_TAG_BYTES = 16


def read(actor: Actor, workspace: str, name: str, scheme: str, public_key: str) -> dict[str, Any]:
    if scheme != SCHEME:
        raise Invalid(_("The encryption scheme must be %(scheme)s.") % {"scheme": SCHEME})
    key = _public_key(public_key)
    secret = reading.read(actor, _queue(actor, workspace, name), name)
    fields = value if isinstance(value := secret.decrypted(), dict) else {"value": value}
    return {"name": secret.name, "description": "", **_encrypted(key, fields)}


def _queue(actor: Actor, workspace: str, name: str) -> QueueAccess:
    """The one that the workspace names, or else the only one of the bot's that has this secret."""
    try:
        return authorization.queue_named(actor, workspace)
    except NotFound:
        queue_ids = authorization.visible_queues(actor).values_list("id", flat=True)
    advice = _("Several of this bot's queues have a secret named “%(name)s”. Set RC_WORKSPACE_ID to a queue's name.")
    return reading.only_queue_with(actor, queue_ids, name, if_several=advice)


# The library is loaded at first use, as in `storage.encryption`.
def _public_key(given: str) -> "RSAPublicKey":
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.asymmetric.rsa import RSAPublicKey
    from cryptography.hazmat.primitives.serialization import load_der_public_key

    try:
        key = load_der_public_key(b64decode(given, validate=True))
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, RSAPublicKey) or key.key_size not in _KEY_BITS:
        raise Invalid(_("The public key must be an RSA key of 2,048 to 8,192 bits, as DER in Base64."))
    return key


def _encrypted(key: "RSAPublicKey", fields: dict[str, str]) -> dict[str, Any]:
    from cryptography.hazmat.primitives.asymmetric.padding import MGF1, OAEP
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM
    from cryptography.hazmat.primitives.hashes import SHA256

    aes_key, iv = AESGCM.generate_key(256), os.urandom(16)
    # The clients' nonce is the hexadecimal text of `iv`.
    content = AESGCM(aes_key).encrypt(iv.hex().encode(), codec.encode(fields), None)
    wrapped = key.encrypt(aes_key, OAEP(MGF1(SHA256()), SHA256(), None))
    parts = {"encryptedAES": wrapped, "iv": iv, "authTag": content[-_TAG_BYTES:]}
    return {
        "value": b64encode(content[:-_TAG_BYTES]).decode(),
        "encryption": {"encryptionScheme": SCHEME, **{name: b64encode(part).decode() for name, part in parts.items()}},
    }
