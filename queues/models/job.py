from django.db import models
from django.utils.translation import gettext_lazy as _

from queues.models.fields import InstantField


class Job(models.Model):
    """Background work done in steps. Each step commits with its own progress, so a job survives any kill."""

    class State(models.TextChoices):
        NEEDS_INPUT = "needs_input", _("Needs input")
        RUNNING = "running", _("Running")
        DONE = "done", _("Done")
        FAILED = "failed", _("Failed")

    queue = models.ForeignKey("queues.Queue", models.CASCADE, related_name="+")
    account = models.ForeignKey("queues.Account", models.PROTECT, related_name="+")
    state = models.CharField(max_length=12, choices=State, default=State.RUNNING, db_index=True)
    # Why it failed, or what it needs.
    detail = models.TextField(blank=True)
    created_at = InstantField()
    finished_at = InstantField(null=True)
    # Until then a worker has it. After that, a tick hands it to another.
    taken_until = InstantField(default=0)
    # Goes up each time that it is handed out, so that a worker can tell that it has been replaced.
    turn = models.IntegerField(default=0)

    class Meta:
        abstract = True
