from django.db import models

from queues.models.fields import InstantField


class SignInFailure(models.Model):
    """A recent wrong password, or one that is being checked now."""

    at = InstantField(db_index=True)
    # A keyed digest, because people type passwords into the name box.
    name = models.CharField(max_length=64, db_index=True)
    # The network address, or the mark of a browser that has signed in under this name before.
    source = models.CharField(max_length=64, db_index=True)
