import django.db.models.functions.comparison
from django.db import migrations, models

from queues.migrations._operations import InOneStep


class Migration(migrations.Migration):
    dependencies = [("queues", "0003_data")]

    operations = [
        migrations.RemoveField(model_name="subscription", name="failures_after"),
        migrations.RemoveField(model_name="subscription", name="incidents"),
        # Built now, these need not be kept up while the rows are rewritten.
        InOneStep(
            migrations.AddIndex(
                model_name="finisheditem",
                index=models.Index(
                    condition=models.Q(("failure_kind__isnull", False)),
                    fields=["queue", "failure_kind", "item"],
                    name="finished_by_failure_kind",
                ),
            ),
            migrations.AddIndex(
                model_name="finisheditem",
                index=models.Index(
                    condition=models.Q(("assignee__isnull", True), ("failure_kind", "business")),
                    fields=["queue", "deadline", "priority", "item"],
                    name="finished_offered",
                ),
            ),
            migrations.AddIndex(
                model_name="item",
                index=models.Index(
                    condition=models.Q(("batch__isnull", False)), fields=["batch", "queue", "id"], name="item_by_batch"
                ),
            ),
            migrations.AddIndex(
                model_name="finisheditem",
                index=models.Index(
                    condition=models.Q(
                        ("cause__isnull", False),
                        models.Q(
                            models.Q(("state", "cancelled")),
                            models.Q(("reason", "The deadline passed.")),
                            models.Q(("flags__isnull", True), ("flags__lt", 16), _connector="OR"),
                        ),
                        _connector="OR",
                    ),
                    fields=["queue", "updated_at"],
                    name="finished_undone",
                ),
            ),
            migrations.AddIndex(
                model_name="openitem",
                index=models.Index(
                    models.F("queue"),
                    django.db.models.functions.comparison.Coalesce("changed_at", "updated_at"),
                    models.F("item"),
                    condition=models.Q(("state", "locked"), _negated=True),
                    name="open_by_change",
                ),
            ),
        ),
    ]
