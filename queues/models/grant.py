from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _


class Grant(models.Model):
    """One entry, an account or a role, on one of a queue's three lists."""

    class Kind(models.TextChoices):
        OWNER = "owners", _("Owners")
        PARTICIPANT = "participants", _("Participants")
        CONSUMER = "consumers", _("Consumers")

    queue = models.ForeignKey("queues.Queue", models.CASCADE, related_name="grants")
    kind = models.CharField(max_length=12, choices=Kind)
    account = models.ForeignKey("queues.Account", models.CASCADE, null=True, related_name="grants")
    role = models.ForeignKey("queues.Role", models.CASCADE, null=True, related_name="grants")

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(account=None, role__isnull=False) | Q(account__isnull=False, role=None),
                name="grant_has_one_holder",
            ),
            models.UniqueConstraint(fields=["queue", "account", "kind"], name="grant_once_per_account"),
            models.UniqueConstraint(fields=["queue", "role", "kind"], name="grant_once_per_role"),
        ]
