import django.core.validators
import django.db.models.deletion
import django.db.models.functions.comparison
from django.conf import settings
from django.db import migrations, models

import queues.models.calendar
import queues.models.fields
import queues.models.queue
import queues.models.secret
from queues.migrations._operations import AddColumn, InOneStep, SetChecks

FIGURES = ("exception_resolved", "completed_on_time", "completed_late", "seconds_saved")
SUMS = ("throughput", "throughputsum")


class Migration(migrations.Migration):
    dependencies = [("queues", "0001_two_step")]

    operations = [
        InOneStep(
            migrations.DeleteModel(
                name="EmailConfirmation",
            ),
            migrations.DeleteModel(
                name="EmailAddress",
            ),
            migrations.RemoveField(
                model_name="authenticator",
                name="last_used_at",
            ),
            migrations.RemoveConstraint(
                model_name="authenticator",
                name="unique_authenticator_type",
            ),
            migrations.RemoveIndex(
                model_name="item",
                name="item_by_batch",
            ),
            # SQLite copies these two small tables as they were before the step, so no column is added to them earlier.
            migrations.AlterField(
                model_name="queue",
                name="key_salt",
                field=models.TextField(default=queues.models.queue.random_hex, editable=False),
            ),
            migrations.AlterField(
                model_name="grant",
                name="queue",
                field=models.ForeignKey(
                    null=True, on_delete=django.db.models.deletion.CASCADE, related_name="grants", to="queues.queue"
                ),
            ),
            migrations.SeparateDatabaseAndState(
                state_operations=[
                    migrations.AlterModelTable("Tally", "queues_tally"),
                    migrations.RenameModel("Tally", "StateCount"),
                    migrations.AlterModelTable("Pulse", "queues_pulse"),
                    migrations.RenameModel("Pulse", "WorkerHeartbeat"),
                    migrations.AlterModelTable("Receipt", "queues_receipt"),
                    migrations.RenameModel("Receipt", "IdempotencyRecord"),
                    migrations.AlterModelTable("PastRow", "queues_pastrow"),
                    migrations.RenameModel("PastRow", "RemovedKey"),
                    migrations.AlterModelTable("Leftover", "queues_leftover"),
                    migrations.RenameModel("Leftover", "ErasureCleanup"),
                    migrations.AlterModelTable("Rewrite", "queues_rewrite"),
                    migrations.RenameModel("Rewrite", "Reencryption"),
                    migrations.AlterModelTable("SearchShelf", "queues_searchshelf"),
                    migrations.RenameModel("SearchShelf", "BloomSegment"),
                    migrations.AlterField("BloomSegment", "slices", models.IntegerField(db_column="slices", default=0)),
                    migrations.RenameField("BloomSegment", "slices", "pages"),
                    migrations.AlterModelTable("SearchSlice", "queues_searchslice"),
                    migrations.RenameModel("SearchSlice", "BloomPage"),
                    migrations.AlterField(
                        model_name="reencryption",
                        name="stage",
                        field=models.IntegerField(
                            choices=[(0, "Items"), (1, "Events"), (2, "Attachments"), (3, "Imports"), (4, "Logs")],
                            default=0,
                        ),
                    ),
                    migrations.AlterField(
                        model_name="subscription",
                        name="old_secret",
                        field=queues.models.fields.CredentialField(default=""),
                    ),
                    migrations.AlterField(
                        model_name="subscription",
                        name="secret",
                        field=queues.models.fields.CredentialField(default=""),
                    ),
                    migrations.AlterField(
                        model_name="subscription",
                        name="stopped",
                        field=models.CharField(
                            blank=True,
                            choices=[
                                ("by_hand", "An owner turned it off."),
                                ("no_right", "The account that last saved it no longer owns this queue."),
                                ("gone", "The receiver answered 410 Gone."),
                                (
                                    "no_key",
                                    "Its URL was lost with an encryption key. Enter it again, and replace any secret.",
                                ),
                            ],
                            max_length=10,
                        ),
                    ),
                    migrations.AlterField(
                        model_name="subscription",
                        name="url",
                        field=queues.models.fields.CredentialField(default=""),
                    ),
                    migrations.AlterField(
                        model_name="grant",
                        name="kind",
                        field=models.CharField(
                            choices=[
                                ("owners", "Owners"),
                                ("participants", "Participants"),
                                ("consumers", "Consumers"),
                                ("viewers", "Viewers"),
                            ],
                            max_length=12,
                        ),
                    ),
                    migrations.AlterField(
                        model_name="delivery",
                        name="fault",
                        field=models.TextField(
                            choices=[
                                ("status", "The receiver did not accept it."),
                                ("redirect", "The receiver answered with a redirect, which is never followed."),
                                ("not_allowed", "The host is private or uses plain HTTP, and no admin has allowed it."),
                                ("unknown_host", "The host name was not found."),
                                ("unreachable", "The connection was refused or broke."),
                                ("tls", "The receiver's certificate is not trusted, or TLS failed."),
                                ("timeout", "The receiver took too long."),
                                ("proxy", "The outgoing proxy could not be reached."),
                                ("proxy_login", "The outgoing proxy needs a valid user name and password."),
                                (
                                    "proxy_refused",
                                    "The outgoing proxy refused. If it accepts only names, add the host to CONTROLROOM_PROXY_RESOLVES.",
                                ),
                                (
                                    "unchecked_host",
                                    "The host name was not found. If only the proxy can resolve it, add it to CONTROLROOM_PROXY_RESOLVES.",
                                ),
                                ("no_mail", "No mail server is set up."),
                                ("mail", "The mail server could not be reached, or refused the message."),
                                ("recipient", "The mail server refused a recipient."),
                            ],
                            null=True,
                        ),
                    ),
                ]
            ),
            migrations.CreateModel(
                name="Calendar",
                fields=[
                    (
                        "id",
                        models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID"),
                    ),
                    ("name", models.CharField(max_length=255)),
                    ("name_key", models.TextField(editable=False, unique=True)),
                    ("country", models.TextField(blank=True, null=True)),
                    ("subdivision", models.TextField(blank=True, null=True)),
                    ("weekdays", models.JSONField(default=queues.models.calendar.monday_to_friday)),
                    ("days_off", models.JSONField(blank=True, default=list)),
                    ("extra_days", models.JSONField(blank=True, default=list)),
                    (
                        "created_by",
                        models.ForeignKey(
                            editable=False,
                            null=True,
                            on_delete=django.db.models.deletion.SET_NULL,
                            related_name="+",
                            to=settings.AUTH_USER_MODEL,
                        ),
                    ),
                ],
            ),
            migrations.CreateModel(
                name="Schedule",
                fields=[
                    (
                        "id",
                        models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID"),
                    ),
                    ("name", models.TextField()),
                    ("cron", models.TextField()),
                    ("time_zone", models.CharField(max_length=64)),
                    (
                        "on_day_off",
                        models.CharField(
                            choices=[
                                ("skip", "Skip the run"),
                                ("next", "Run on the next working day"),
                                ("previous", "Run on the working day before"),
                            ],
                            default="skip",
                            max_length=10,
                        ),
                    ),
                    ("data", queues.models.fields.EncryptedTextField()),
                    (
                        "missed",
                        models.CharField(
                            choices=[
                                ("latest", "Make up the latest run"),
                                ("all", "Make up every run"),
                                ("skip", "Make up none"),
                            ],
                            default="latest",
                            max_length=10,
                        ),
                    ),
                    (
                        "overlap",
                        models.CharField(
                            choices=[("skip", "Skip the run"), ("allow", "Add another item")],
                            default="skip",
                            max_length=10,
                        ),
                    ),
                    ("finish_within_seconds", models.IntegerField(null=True)),
                    ("paused", models.BooleanField(default=False)),
                    ("next_due_at", queues.models.fields.InstantField(db_index=True, null=True)),
                    ("last_due_at", queues.models.fields.InstantField(null=True)),
                    ("troubled_at", queues.models.fields.InstantField(null=True)),
                    ("alerted", models.JSONField(default=dict)),
                    (
                        "author",
                        models.ForeignKey(
                            db_constraint=False,
                            db_index=False,
                            on_delete=django.db.models.deletion.DO_NOTHING,
                            related_name="+",
                            to=settings.AUTH_USER_MODEL,
                        ),
                    ),
                    (
                        "calendar",
                        models.ForeignKey(
                            null=True,
                            on_delete=django.db.models.deletion.PROTECT,
                            related_name="+",
                            to="queues.calendar",
                        ),
                    ),
                    (
                        "last_item",
                        models.ForeignKey(
                            db_constraint=False,
                            db_index=False,
                            null=True,
                            on_delete=django.db.models.deletion.DO_NOTHING,
                            related_name="+",
                            to="queues.item",
                        ),
                    ),
                    (
                        "queue",
                        models.ForeignKey(
                            on_delete=django.db.models.deletion.CASCADE, related_name="+", to="queues.queue"
                        ),
                    ),
                    ("former_authors", models.JSONField(default=list)),
                ],
            ),
            migrations.CreateModel(
                name="Folder",
                fields=[
                    (
                        "id",
                        models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID"),
                    ),
                    ("name", models.CharField(max_length=255, verbose_name="name")),
                    ("name_key", models.TextField(editable=False, unique=True)),
                    ("created_at", models.DateTimeField(auto_now_add=True)),
                ],
            ),
            migrations.CreateModel(
                name="ConfirmedEncoding",
                fields=[
                    (
                        "queue",
                        models.OneToOneField(
                            on_delete=django.db.models.deletion.CASCADE,
                            primary_key=True,
                            related_name="+",
                            serialize=False,
                            to="queues.queue",
                        ),
                    ),
                    ("encoding", models.CharField(max_length=255)),
                ],
            ),
            migrations.CreateModel(
                name="Erasure",
                fields=[
                    (
                        "id",
                        models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID"),
                    ),
                    (
                        "state",
                        models.CharField(
                            choices=[
                                ("needs_input", "Needs input"),
                                ("running", "Running"),
                                ("done", "Done"),
                                ("failed", "Failed"),
                            ],
                            db_index=True,
                            default="running",
                            max_length=12,
                        ),
                    ),
                    ("detail", models.TextField(blank=True)),
                    ("created_at", queues.models.fields.InstantField()),
                    ("finished_at", queues.models.fields.InstantField(null=True)),
                    ("taken_until", queues.models.fields.InstantField(default=0)),
                    ("turn", models.IntegerField(default=0)),
                    ("queue_ids", models.JSONField()),
                    ("text", models.TextField()),
                    (
                        "phase",
                        models.CharField(
                            choices=[("finding", "Finding"), ("erasing", "Erasing"), ("checking", "Checking")],
                            default="finding",
                            max_length=10,
                        ),
                    ),
                    ("near_matches", models.BooleanField(default=False)),
                    ("found_at", queues.models.fields.InstantField(null=True)),
                    ("queues_done", models.IntegerField(default=0)),
                    ("kind", models.TextField(default="")),
                    ("after", models.BigIntegerField(default=0)),
                    ("found", models.BigIntegerField(default=0)),
                    ("left", models.BigIntegerField(null=True)),
                    (
                        "account",
                        models.ForeignKey(
                            on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                        ),
                    ),
                ],
            ),
            migrations.CreateModel(
                name="Finding",
                fields=[
                    (
                        "id",
                        models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID"),
                    ),
                    ("is_left", models.BooleanField(default=False)),
                    ("kind", models.TextField()),
                    ("target", models.BigIntegerField()),
                    ("parts", models.JSONField()),
                    ("is_near", models.BooleanField()),
                    ("keep", models.BooleanField(default=False)),
                    ("why", models.TextField(default="")),
                    (
                        "erasure",
                        models.ForeignKey(
                            db_index=False,
                            on_delete=django.db.models.deletion.CASCADE,
                            related_name="findings",
                            to="queues.erasure",
                        ),
                    ),
                    (
                        "item",
                        models.ForeignKey(
                            db_constraint=False,
                            db_index=False,
                            null=True,
                            on_delete=django.db.models.deletion.DO_NOTHING,
                            related_name="+",
                            to="queues.item",
                        ),
                    ),
                    (
                        "queue",
                        models.ForeignKey(
                            db_constraint=False,
                            db_index=False,
                            on_delete=django.db.models.deletion.DO_NOTHING,
                            related_name="+",
                            to="queues.queue",
                        ),
                    ),
                ],
                options={
                    "indexes": [
                        models.Index(fields=["erasure", "is_left", "id"], name="finding_in_order"),
                        models.Index(fields=["erasure", "kind", "target"], name="finding_by_target"),
                    ],
                },
            ),
            migrations.CreateModel(
                name="ServerHeartbeat",
                fields=[
                    ("id", models.SmallIntegerField(default=1, primary_key=True, serialize=False)),
                    ("at", models.DateTimeField()),
                    ("up_since", models.DateTimeField()),
                ],
            ),
            migrations.CreateModel(
                name="TaskFailure",
                fields=[
                    ("name", models.CharField(max_length=100, primary_key=True, serialize=False)),
                    ("error", models.TextField()),
                    ("since", queues.models.fields.InstantField()),
                    ("last_failed_at", queues.models.fields.InstantField()),
                ],
            ),
            migrations.CreateModel(
                name="ValueDigest",
                fields=[
                    (
                        "pk",
                        models.CompositePrimaryKey(
                            "queue", "digest", "item_id", blank=True, editable=False, primary_key=True, serialize=False
                        ),
                    ),
                    ("digest", queues.models.fields.ExactTextField()),
                    ("item_id", models.BigIntegerField(db_index=True)),
                    ("length", models.IntegerField()),
                    (
                        "queue",
                        models.ForeignKey(
                            db_constraint=False,
                            db_index=False,
                            on_delete=django.db.models.deletion.DO_NOTHING,
                            related_name="+",
                            to="queues.queue",
                        ),
                    ),
                ],
            ),
            migrations.CreateModel(
                name="Run",
                fields=[
                    (
                        "id",
                        models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID"),
                    ),
                    ("worker", models.TextField()),
                    ("digest", models.CharField(max_length=64, null=True, unique=True)),
                    ("start_key", models.TextField(null=True)),
                    (
                        "state",
                        models.TextField(
                            choices=[
                                ("running", "Running"),
                                ("completed", "Completed"),
                                ("failed", "Failed"),
                                ("stopped", "Stopped"),
                                ("killed", "Killed"),
                                ("lost", "Lost"),
                            ],
                            default="running",
                        ),
                    ),
                    ("command", models.TextField(choices=[("stop", "Stopping"), ("kill", "Being killed")], null=True)),
                    ("exit_code", models.BigIntegerField(null=True)),
                    ("error", models.TextField(null=True)),
                    ("started_at", queues.models.fields.InstantField()),
                    ("heard_at", queues.models.fields.InstantField()),
                    ("ended_at", queues.models.fields.InstantField(null=True)),
                    ("attempt_total", models.IntegerField(null=True)),
                    ("attempts_by_outcome", models.JSONField(null=True)),
                    ("needs_attention", models.BooleanField(default=False)),
                    (
                        "account",
                        models.ForeignKey(
                            db_constraint=False,
                            db_index=False,
                            on_delete=django.db.models.deletion.DO_NOTHING,
                            related_name="+",
                            to=settings.AUTH_USER_MODEL,
                        ),
                    ),
                    (
                        "queue",
                        models.ForeignKey(
                            db_index=False,
                            on_delete=django.db.models.deletion.CASCADE,
                            related_name="runs",
                            to="queues.queue",
                        ),
                    ),
                    (
                        "watcher_token",
                        models.ForeignKey(
                            db_constraint=False,
                            db_index=False,
                            on_delete=django.db.models.deletion.DO_NOTHING,
                            related_name="+",
                            to="queues.token",
                        ),
                    ),
                    ("counted_until", models.BigIntegerField(default=0)),
                ],
                options={
                    "indexes": [
                        models.Index(fields=["queue", "id"], name="run_by_queue"),
                        models.Index(fields=["queue", "state", "id"], name="run_by_state"),
                        models.Index(fields=["account", "id"], name="run_by_account"),
                        models.Index(fields=["worker", "id"], name="run_by_worker"),
                        models.Index(fields=["queue", "ended_at"], name="run_by_end"),
                        models.Index(condition=models.Q(("attempt_total", None)), fields=["heard_at"], name="run_open"),
                        models.Index(
                            condition=models.Q(("attempt_total", 0)), fields=["ended_at"], name="run_without_attempts"
                        ),
                        models.Index(
                            condition=models.Q(("needs_attention", True)), fields=["queue"], name="run_needs_attention"
                        ),
                    ],
                },
            ),
            migrations.CreateModel(
                name="RunAttempt",
                fields=[
                    (
                        "pk",
                        models.CompositePrimaryKey(
                            "item", "number", blank=True, editable=False, primary_key=True, serialize=False
                        ),
                    ),
                    ("number", models.IntegerField()),
                    ("started_at", queues.models.fields.InstantField()),
                    (
                        "item",
                        models.ForeignKey(
                            db_constraint=False,
                            db_index=False,
                            on_delete=django.db.models.deletion.DO_NOTHING,
                            related_name="+",
                            to="queues.item",
                        ),
                    ),
                    (
                        "run",
                        models.ForeignKey(
                            db_constraint=False,
                            db_index=False,
                            on_delete=django.db.models.deletion.CASCADE,
                            related_name="attempts",
                            to="queues.run",
                        ),
                    ),
                ],
                options={
                    "indexes": [
                        models.Index(fields=["run", "started_at", "item", "number"], name="run_attempt_by_run")
                    ],
                },
            ),
            migrations.CreateModel(
                name="Secret",
                fields=[
                    (
                        "id",
                        models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID"),
                    ),
                    ("name", models.CharField(max_length=255)),
                    ("name_key", models.TextField()),
                    ("value", models.TextField()),
                    ("plain", models.BooleanField(default=False)),
                    ("set_at", queues.models.fields.InstantField()),
                    ("language", models.CharField(max_length=20)),
                    ("retired_at", queues.models.fields.InstantField(null=True)),
                    (
                        "queue",
                        models.ForeignKey(
                            null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="queues.queue"
                        ),
                    ),
                    (
                        "set_by",
                        models.ForeignKey(
                            on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                        ),
                    ),
                    (
                        "folder",
                        models.ForeignKey(
                            null=True,
                            on_delete=django.db.models.deletion.SET_NULL,
                            related_name="+",
                            to="queues.folder",
                        ),
                    ),
                ],
                options={
                    "constraints": [
                        models.UniqueConstraint(
                            condition=models.Q(("retired_at", None)), fields=("queue", "name_key"), name="secret_name"
                        ),
                        models.UniqueConstraint(
                            condition=models.Q(("retired_at", None)),
                            fields=("folder", "name_key"),
                            name="folder_secret_name",
                        ),
                    ],
                },
            ),
            migrations.CreateModel(
                name="SecretRead",
                fields=[
                    (
                        "id",
                        models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID"),
                    ),
                    ("last_at", queues.models.fields.InstantField()),
                    ("audited_at", queues.models.fields.InstantField()),
                    ("is_new", models.BooleanField(default=False)),
                    ("mail_due_at", queues.models.fields.InstantField(null=True)),
                    ("nonce", models.IntegerField(default=queues.models.secret.random_nonce)),
                    (
                        "account",
                        models.ForeignKey(
                            on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                        ),
                    ),
                    (
                        "secret",
                        models.ForeignKey(
                            db_index=False,
                            on_delete=django.db.models.deletion.CASCADE,
                            related_name="reads",
                            to="queues.secret",
                        ),
                    ),
                ],
                options={
                    "indexes": [
                        models.Index(
                            condition=models.Q(("mail_due_at__isnull", False)),
                            fields=["mail_due_at"],
                            name="secret_mail_due",
                        )
                    ],
                    "constraints": [models.UniqueConstraint(fields=("secret", "account"), name="secret_read_once")],
                },
            ),
            migrations.CreateModel(
                name="Log",
                fields=[
                    (
                        "id",
                        models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID"),
                    ),
                    ("number", models.IntegerField(null=True)),
                    ("offsets", models.JSONField(default=dict)),
                    ("length", models.BigIntegerField(default=0)),
                    ("written_at", models.BigIntegerField(default=0)),
                    ("paced_until", models.BigIntegerField(default=0)),
                    ("review_at", models.BigIntegerField(null=True)),
                    (
                        "item",
                        models.ForeignKey(
                            db_constraint=False,
                            db_index=False,
                            null=True,
                            on_delete=django.db.models.deletion.DO_NOTHING,
                            related_name="+",
                            to="queues.item",
                        ),
                    ),
                    (
                        "run",
                        models.OneToOneField(
                            null=True, on_delete=django.db.models.deletion.CASCADE, related_name="log", to="queues.run"
                        ),
                    ),
                ],
                options={
                    "indexes": [
                        models.Index(
                            condition=models.Q(("review_at__isnull", False)), fields=["review_at"], name="log_to_review"
                        )
                    ],
                    "constraints": [
                        models.UniqueConstraint(
                            condition=models.Q(("item__isnull", False)),
                            fields=("item", "number"),
                            name="log_of_attempt",
                        )
                    ],
                },
            ),
            migrations.CreateModel(
                name="LogErasure",
                fields=[
                    (
                        "id",
                        models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID"),
                    ),
                    ("created_at", models.BigIntegerField()),
                    ("periods", models.JSONField()),
                    ("digests", models.JSONField(default=dict)),
                    ("key_id", models.CharField(max_length=16)),
                    ("is_applied", models.BooleanField(default=False)),
                    (
                        "queue",
                        models.ForeignKey(
                            db_constraint=False,
                            db_index=False,
                            on_delete=django.db.models.deletion.DO_NOTHING,
                            related_name="+",
                            to="queues.queue",
                        ),
                    ),
                    (
                        "run",
                        models.ForeignKey(
                            db_constraint=False,
                            db_index=False,
                            on_delete=django.db.models.deletion.DO_NOTHING,
                            related_name="+",
                            to="queues.run",
                        ),
                    ),
                ],
                options={
                    "indexes": [models.Index(fields=["run"], name="log_erasure_by_run")],
                },
            ),
            migrations.CreateModel(
                name="LogPart",
                fields=[
                    (
                        "id",
                        models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID"),
                    ),
                    ("start", models.BigIntegerField()),
                    ("end", models.BigIntegerField()),
                    ("first_at", models.BigIntegerField()),
                    ("last_at", models.BigIntegerField()),
                    ("stream", models.TextField(null=True)),
                    ("unmasked", models.TextField(null=True)),
                    ("lines", models.TextField()),
                    (
                        "log",
                        models.ForeignKey(
                            db_index=False,
                            on_delete=django.db.models.deletion.CASCADE,
                            related_name="parts",
                            to="queues.log",
                        ),
                    ),
                ],
                options={
                    "indexes": [models.Index(fields=["log", "start"], name="log_part_in_order")],
                },
            ),
            migrations.CreateModel(
                name="LogQueue",
                fields=[
                    (
                        "id",
                        models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID"),
                    ),
                    ("oldest_at", models.BigIntegerField(null=True)),
                    (
                        "log",
                        models.ForeignKey(
                            db_index=False,
                            on_delete=django.db.models.deletion.CASCADE,
                            related_name="queues",
                            to="queues.log",
                        ),
                    ),
                    (
                        "queue",
                        models.ForeignKey(
                            db_constraint=False,
                            db_index=False,
                            on_delete=django.db.models.deletion.DO_NOTHING,
                            related_name="+",
                            to="queues.queue",
                        ),
                    ),
                ],
                options={
                    "indexes": [
                        models.Index(fields=["queue", "log"], name="log_by_queue"),
                        models.Index(
                            condition=models.Q(("oldest_at__isnull", False)),
                            fields=["queue", "oldest_at"],
                            name="log_by_age",
                        ),
                    ],
                    "constraints": [models.UniqueConstraint(fields=("log", "queue"), name="log_queue_once")],
                },
            ),
            migrations.CreateModel(
                name="Occurrence",
                fields=[
                    (
                        "id",
                        models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID"),
                    ),
                    ("due_at", queues.models.fields.InstantField()),
                    (
                        "outcome",
                        models.CharField(
                            choices=[
                                ("added", "Added"),
                                ("delayed", "Added late"),
                                ("missed", "Missed"),
                                ("overlap", "Skipped"),
                                ("duplicate", "Duplicate key"),
                                ("invalid", "Data does not fit"),
                                ("unclaimed", "No bot came"),
                                ("late", "Late"),
                            ],
                            max_length=10,
                        ),
                    ),
                    ("count", models.IntegerField(default=1)),
                    ("check_at", queues.models.fields.InstantField(null=True)),
                    (
                        "account",
                        models.ForeignKey(
                            db_constraint=False,
                            db_index=False,
                            null=True,
                            on_delete=django.db.models.deletion.DO_NOTHING,
                            related_name="+",
                            to=settings.AUTH_USER_MODEL,
                        ),
                    ),
                    (
                        "item",
                        models.ForeignKey(
                            db_constraint=False,
                            db_index=False,
                            null=True,
                            on_delete=django.db.models.deletion.DO_NOTHING,
                            related_name="+",
                            to="queues.item",
                        ),
                    ),
                    (
                        "schedule",
                        models.ForeignKey(
                            db_index=False,
                            on_delete=django.db.models.deletion.CASCADE,
                            related_name="occurrences",
                            to="queues.schedule",
                        ),
                    ),
                ],
                options={
                    "indexes": [
                        models.Index(fields=["schedule", "id"], name="occurrence_in_order"),
                        models.Index(
                            condition=models.Q(("check_at__isnull", False)),
                            fields=["check_at"],
                            name="occurrence_to_check",
                        ),
                    ],
                },
            ),
            migrations.CreateModel(
                name="WorkMail",
                fields=[
                    (
                        "account",
                        models.OneToOneField(
                            on_delete=django.db.models.deletion.CASCADE,
                            primary_key=True,
                            related_name="+",
                            serialize=False,
                            to=settings.AUTH_USER_MODEL,
                        ),
                    ),
                    (
                        "digest",
                        models.CharField(
                            choices=[
                                ("hourly", "When there is new work, at most once an hour"),
                                ("daily", "Once each morning, while there is work"),
                                ("off", "Never"),
                            ],
                            default="hourly",
                            max_length=10,
                        ),
                    ),
                    ("reminders", models.BooleanField(default=True)),
                    ("language", models.CharField(blank=True, max_length=20)),
                    ("time_zone", models.CharField(blank=True, max_length=64)),
                    ("digest_at", models.BigIntegerField(default=0)),
                    ("reminder_at", models.BigIntegerField(default=0)),
                    ("in_digest", models.JSONField(default=list)),
                    ("in_reminder", models.JSONField(default=list)),
                    ("turn", models.BigIntegerField(default=0)),
                    ("taken_until", models.BigIntegerField(default=0)),
                ],
            ),
            migrations.CreateModel(
                name="Approver",
                fields=[
                    (
                        "id",
                        models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID"),
                    ),
                    (
                        "account",
                        models.ForeignKey(
                            null=True,
                            on_delete=django.db.models.deletion.CASCADE,
                            related_name="approver_of",
                            to=settings.AUTH_USER_MODEL,
                        ),
                    ),
                    (
                        "queue",
                        models.ForeignKey(
                            db_index=False,
                            on_delete=django.db.models.deletion.CASCADE,
                            related_name="approvers",
                            to="queues.queue",
                        ),
                    ),
                    (
                        "role",
                        models.ForeignKey(
                            null=True,
                            on_delete=django.db.models.deletion.CASCADE,
                            related_name="approver_of",
                            to="queues.role",
                        ),
                    ),
                ],
                options={
                    "constraints": [
                        models.CheckConstraint(
                            condition=models.Q(
                                models.Q(("account", None), ("role__isnull", False)),
                                models.Q(("account__isnull", False), ("role", None)),
                                _connector="OR",
                            ),
                            name="approver_has_one_holder",
                        ),
                        models.UniqueConstraint(fields=("queue", "account"), name="approver_once_per_account"),
                        models.UniqueConstraint(fields=("queue", "role"), name="approver_once_per_role"),
                    ],
                },
            ),
            migrations.CreateModel(
                name="TokenIssue",
                fields=[
                    (
                        "id",
                        models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID"),
                    ),
                    ("issued_at", models.BigIntegerField()),
                    ("ends_at", models.BigIntegerField(null=True)),
                    (
                        "account",
                        models.ForeignKey(
                            on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                        ),
                    ),
                    (
                        "issuer",
                        models.ForeignKey(
                            on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                        ),
                    ),
                    (
                        "token",
                        models.OneToOneField(
                            null=True,
                            on_delete=django.db.models.deletion.SET_NULL,
                            related_name="issue",
                            to="queues.token",
                        ),
                    ),
                ],
            ),
            migrations.CreateModel(
                name="PoolMember",
                fields=[
                    (
                        "id",
                        models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID"),
                    ),
                    (
                        "account",
                        models.ForeignKey(
                            null=True,
                            on_delete=django.db.models.deletion.CASCADE,
                            related_name="pools",
                            to=settings.AUTH_USER_MODEL,
                        ),
                    ),
                    (
                        "queue",
                        models.ForeignKey(
                            db_index=False,
                            on_delete=django.db.models.deletion.CASCADE,
                            related_name="pool",
                            to="queues.queue",
                        ),
                    ),
                    (
                        "role",
                        models.ForeignKey(
                            null=True,
                            on_delete=django.db.models.deletion.CASCADE,
                            related_name="pools",
                            to="queues.role",
                        ),
                    ),
                ],
                options={
                    "constraints": [
                        models.CheckConstraint(
                            condition=models.Q(
                                models.Q(("account", None), ("role__isnull", False)),
                                models.Q(("account__isnull", False), ("role", None)),
                                _connector="OR",
                            ),
                            name="pool_member_has_one_holder",
                        ),
                        models.UniqueConstraint(fields=("queue", "account"), name="pool_once_per_account"),
                        models.UniqueConstraint(fields=("queue", "role"), name="pool_once_per_role"),
                    ],
                },
            ),
            migrations.CreateModel(
                name="ApprovalNotice",
                fields=[
                    (
                        "id",
                        models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID"),
                    ),
                    ("at", queues.models.fields.InstantField()),
                    ("old_when", models.TextField(null=True)),
                    ("new_when", models.TextField(null=True)),
                    (
                        "account",
                        models.ForeignKey(
                            on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                        ),
                    ),
                    (
                        "changed_by",
                        models.ForeignKey(
                            on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                        ),
                    ),
                    (
                        "queue",
                        models.ForeignKey(
                            on_delete=django.db.models.deletion.CASCADE, related_name="+", to="queues.queue"
                        ),
                    ),
                ],
            ),
            migrations.CreateModel(
                name="SecretReach",
                fields=[
                    (
                        "id",
                        models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID"),
                    ),
                    (
                        "queue",
                        models.ForeignKey(
                            on_delete=django.db.models.deletion.CASCADE, related_name="+", to="queues.queue"
                        ),
                    ),
                    (
                        "secret",
                        models.ForeignKey(
                            db_index=False,
                            on_delete=django.db.models.deletion.CASCADE,
                            related_name="+",
                            to="queues.secret",
                        ),
                    ),
                ],
                options={
                    "constraints": [models.UniqueConstraint(fields=("secret", "queue"), name="secret_reaches_once")],
                },
            ),
            migrations.CreateModel(
                name="SubscribedQueue",
                fields=[
                    (
                        "id",
                        models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID"),
                    ),
                    ("incidents", models.JSONField(default=dict)),
                    ("failures_after", models.BigIntegerField(default=0)),
                    (
                        "queue",
                        models.ForeignKey(
                            on_delete=django.db.models.deletion.CASCADE, related_name="+", to="queues.queue"
                        ),
                    ),
                    (
                        "subscription",
                        models.ForeignKey(
                            db_index=False,
                            on_delete=django.db.models.deletion.CASCADE,
                            related_name="+",
                            to="queues.subscription",
                        ),
                    ),
                ],
                options={
                    "constraints": [
                        models.UniqueConstraint(fields=("subscription", "queue"), name="queue_subscribed_once")
                    ],
                },
            ),
            migrations.CreateModel(
                name="FollowUpCount",
                fields=[
                    (
                        "pk",
                        models.CompositePrimaryKey(
                            "batch",
                            "queue",
                            "state",
                            "slot",
                            blank=True,
                            editable=False,
                            primary_key=True,
                            serialize=False,
                        ),
                    ),
                    ("state", queues.models.fields.ExactTextField()),
                    ("slot", models.SmallIntegerField()),
                    ("items", models.BigIntegerField()),
                    ("first_item", models.BigIntegerField()),
                    (
                        "batch",
                        models.ForeignKey(
                            db_constraint=False,
                            db_index=False,
                            on_delete=django.db.models.deletion.DO_NOTHING,
                            related_name="+",
                            to="queues.batch",
                        ),
                    ),
                    (
                        "queue",
                        models.ForeignKey(
                            db_constraint=False,
                            db_index=False,
                            on_delete=django.db.models.deletion.DO_NOTHING,
                            related_name="+",
                            to="queues.queue",
                        ),
                    ),
                ],
            ),
            migrations.CreateModel(
                name="KnownWorker",
                fields=[
                    (
                        "id",
                        models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID"),
                    ),
                    ("worker", models.TextField()),
                    ("first_worked_at", models.BigIntegerField()),
                    ("worked_at", models.BigIntegerField()),
                    ("retired_at", models.BigIntegerField(default=0)),
                    ("is_occasional", models.BooleanField(default=False)),
                    (
                        "account",
                        models.ForeignKey(
                            on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                        ),
                    ),
                    (
                        "queue",
                        models.ForeignKey(
                            db_index=False,
                            on_delete=django.db.models.deletion.CASCADE,
                            related_name="+",
                            to="queues.queue",
                        ),
                    ),
                ],
                options={
                    "constraints": [
                        models.UniqueConstraint(fields=("queue", "account", "worker"), name="known_worker_once")
                    ],
                },
            ),
            migrations.CreateModel(
                name="ThroughputBackfill",
                fields=[
                    (
                        "queue",
                        models.OneToOneField(
                            on_delete=django.db.models.deletion.CASCADE,
                            primary_key=True,
                            related_name="+",
                            serialize=False,
                            to="queues.queue",
                        ),
                    ),
                    ("after_time", models.BigIntegerField(default=-4611686018427387904)),
                    ("after_item", models.BigIntegerField(default=0)),
                    ("last_time", models.BigIntegerField()),
                    ("last_item", models.BigIntegerField()),
                ],
            ),
            migrations.CreateModel(
                name="BatchBackfill",
                fields=[
                    (
                        "item",
                        queues.models.fields.RowIdField(
                            db_constraint=False,
                            db_index=False,
                            on_delete=django.db.models.deletion.DO_NOTHING,
                            primary_key=True,
                            serialize=False,
                            related_name="+",
                            to="queues.item",
                        ),
                    ),
                    (
                        "queue",
                        models.ForeignKey(
                            db_constraint=False,
                            db_index=False,
                            on_delete=django.db.models.deletion.DO_NOTHING,
                            related_name="+",
                            to="queues.queue",
                        ),
                    ),
                    (
                        "batch",
                        models.ForeignKey(
                            db_constraint=False,
                            db_index=False,
                            on_delete=django.db.models.deletion.DO_NOTHING,
                            related_name="+",
                            to="queues.batch",
                        ),
                    ),
                ],
            ),
            migrations.CreateModel(
                name="FailureKindBackfill",
                fields=[
                    (
                        "queue",
                        models.OneToOneField(
                            on_delete=django.db.models.deletion.CASCADE,
                            primary_key=True,
                            related_name="+",
                            serialize=False,
                            to="queues.queue",
                        ),
                    ),
                    ("before_time", models.BigIntegerField()),
                    ("before_item", models.BigIntegerField()),
                ],
            ),
            migrations.CreateModel(
                name="QueuePeriod",
                fields=[
                    (
                        "id",
                        models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID"),
                    ),
                    (
                        "queue",
                        models.ForeignKey(
                            db_constraint=False,
                            db_index=False,
                            on_delete=django.db.models.deletion.DO_NOTHING,
                            related_name="+",
                            to="queues.queue",
                        ),
                    ),
                    ("until", models.BigIntegerField()),
                    (
                        "folder",
                        models.ForeignKey(
                            db_constraint=False,
                            db_index=False,
                            null=True,
                            on_delete=django.db.models.deletion.DO_NOTHING,
                            related_name="+",
                            to="queues.folder",
                        ),
                    ),
                    ("folder_name", models.TextField(null=True)),
                    ("has_manual_time", models.BooleanField()),
                ],
                options={
                    "constraints": [models.UniqueConstraint(fields=("queue", "until"), name="queue_period_once")],
                },
            ),
            migrations.CreateModel(
                name="FormerMember",
                fields=[
                    (
                        "id",
                        models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID"),
                    ),
                    (
                        "queue",
                        models.ForeignKey(
                            db_constraint=False,
                            db_index=False,
                            on_delete=django.db.models.deletion.DO_NOTHING,
                            related_name="+",
                            to="queues.queue",
                        ),
                    ),
                    ("queue_name", models.TextField()),
                    ("until", models.BigIntegerField()),
                    (
                        "account",
                        models.ForeignKey(
                            on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                        ),
                    ),
                    (
                        "role",
                        models.ForeignKey(
                            null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="queues.role"
                        ),
                    ),
                    (
                        "folder",
                        models.ForeignKey(
                            null=True,
                            on_delete=django.db.models.deletion.SET_NULL,
                            related_name="+",
                            to="queues.folder",
                        ),
                    ),
                    ("was_owner", models.BooleanField(default=False)),
                ],
            ),
            migrations.CreateModel(
                name="CauseRebuild",
                fields=[
                    (
                        "queue",
                        models.OneToOneField(
                            on_delete=django.db.models.deletion.CASCADE,
                            primary_key=True,
                            related_name="cause_rebuild",
                            serialize=False,
                            to="queues.queue",
                        ),
                    ),
                    ("rule", models.IntegerField()),
                    ("states_done", models.IntegerField(default=0)),
                    ("after", models.BigIntegerField(default=0)),
                ],
            ),
            migrations.CreateModel(
                name="TimeChange",
                fields=[
                    (
                        "id",
                        models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID"),
                    ),
                    ("queue_id", models.BigIntegerField()),
                    ("series", models.TextField()),
                    ("finished_at", queues.models.fields.InstantField()),
                    ("microseconds", models.BigIntegerField(null=True)),
                    ("sign", models.SmallIntegerField()),
                ],
                options={
                    "indexes": [models.Index(fields=["queue_id", "finished_at", "id"], name="time_change_by_time")],
                },
            ),
            migrations.CreateModel(
                name="TimeSum",
                fields=[
                    (
                        "pk",
                        models.CompositePrimaryKey(
                            "series",
                            "length",
                            "start",
                            "queue_id",
                            blank=True,
                            editable=False,
                            primary_key=True,
                            serialize=False,
                        ),
                    ),
                    ("series", models.TextField()),
                    ("length", models.BigIntegerField()),
                    ("start", queues.models.fields.InstantField()),
                    ("queue_id", models.BigIntegerField()),
                    ("least", models.BigIntegerField(null=True)),
                    ("most", models.BigIntegerField(null=True)),
                    ("buckets", models.BinaryField()),
                ],
                options={
                    "indexes": [
                        models.Index(fields=["queue_id", "series", "length", "start"], name="time_sum_by_queue")
                    ],
                },
            ),
            migrations.CreateModel(
                name="FeedPosition",
                fields=[
                    ("id", models.SmallIntegerField(default=1, primary_key=True, serialize=False)),
                    ("at", models.BigIntegerField()),
                ],
            ),
            migrations.CreateModel(
                name="ReportEmail",
                fields=[
                    (
                        "id",
                        models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID"),
                    ),
                    ("name", models.CharField(max_length=255)),
                    ("recipients", models.JSONField(default=list)),
                    ("language", models.CharField(max_length=20)),
                    ("cron", models.CharField(max_length=255)),
                    ("time_zone", models.CharField(max_length=64)),
                    ("period", models.CharField(default="last_week", max_length=20)),
                    ("by", models.CharField(default="day", max_length=10)),
                    ("in_no_folder", models.BooleanField(default=False)),
                    ("bot", models.TextField(null=True)),
                    ("has_bot", models.BooleanField(null=True)),
                    ("next_due_at", queues.models.fields.InstantField(null=True)),
                    (
                        "folder",
                        models.ForeignKey(
                            db_constraint=False,
                            db_index=False,
                            null=True,
                            on_delete=django.db.models.deletion.DO_NOTHING,
                            related_name="+",
                            to="queues.folder",
                        ),
                    ),
                    (
                        "owner",
                        models.ForeignKey(
                            on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                        ),
                    ),
                    (
                        "queue",
                        models.ForeignKey(
                            db_constraint=False,
                            db_index=False,
                            null=True,
                            on_delete=django.db.models.deletion.DO_NOTHING,
                            related_name="+",
                            to="queues.queue",
                        ),
                    ),
                ],
            ),
            migrations.CreateModel(
                name="ReportSending",
                fields=[
                    (
                        "id",
                        models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID"),
                    ),
                    ("due_at", queues.models.fields.InstantField()),
                    ("by_hand", models.BooleanField(default=False)),
                    ("first", models.DateField()),
                    ("last", models.DateField()),
                    (
                        "state",
                        models.CharField(
                            choices=[
                                ("waiting", "Waiting"),
                                ("sent", "Sent"),
                                ("failed", "Failed"),
                                ("discarded", "Discarded"),
                            ],
                            default="waiting",
                            max_length=10,
                        ),
                    ),
                    (
                        "fault",
                        models.CharField(
                            choices=[
                                ("no_mail", "No mail server is set up."),
                                ("mail", "The mail server could not be reached, or refused the message."),
                                ("recipient", "The mail server refused a recipient."),
                                ("error", "The report could not be made. The server's log has the cause."),
                                ("owner_left", "Its owner can no longer use queues, so it was paused."),
                                ("no_queues", "Its queues were deleted, or its owner can no longer see them."),
                                (
                                    "not_allowed",
                                    "Some recipients were left out, because they may no longer get this report.",
                                ),
                                ("restored", "A backup was restored, and this may have been sent before that."),
                            ],
                            max_length=20,
                            null=True,
                        ),
                    ),
                    ("sent_to", models.JSONField(default=list)),
                    ("tries", models.IntegerField(default=0)),
                    ("turn", models.BigIntegerField(default=0)),
                    ("taken_until", models.BigIntegerField(default=0)),
                    (
                        "email",
                        models.ForeignKey(
                            on_delete=django.db.models.deletion.CASCADE,
                            related_name="sendings",
                            to="queues.reportemail",
                        ),
                    ),
                ],
            ),
            migrations.CreateModel(
                name="HeldLock",
                fields=[
                    ("queue_id", models.BigIntegerField(primary_key=True, serialize=False)),
                    ("locked_table", models.TextField()),
                    ("pid", models.IntegerField()),
                    ("role", models.TextField()),
                    ("program", models.TextField()),
                    ("address", models.TextField()),
                    ("since", models.DateTimeField()),
                    ("seen_at", models.DateTimeField()),
                ],
            ),
            migrations.AddField(
                model_name="grant",
                name="folder",
                field=models.ForeignKey(
                    db_index=False,
                    null=True,
                    on_delete=django.db.models.deletion.CASCADE,
                    related_name="grants",
                    to="queues.folder",
                ),
            ),
            migrations.AddField(
                model_name="openitem",
                name="needs_approval",
                field=models.SmallIntegerField(null=True),
            ),
            migrations.AddField(
                model_name="account",
                name="tokens_lapse_at",
                field=queues.models.fields.InstantField(editable=False, null=True),
            ),
            migrations.AddField(
                model_name="batch",
                name="withdrawn_at",
                field=queues.models.fields.InstantField(null=True),
            ),
            migrations.AddField(
                model_name="finisheditem",
                name="flags",
                field=models.SmallIntegerField(null=True),
            ),
            migrations.AddField(
                model_name="import",
                name="by_state",
                field=models.JSONField(null=True),
            ),
            migrations.AddField(
                model_name="import",
                name="first_import",
                field=models.BigIntegerField(null=True),
            ),
            migrations.AddField(
                model_name="import",
                name="headers_digest",
                field=models.TextField(null=True),
            ),
            migrations.AddField(
                model_name="import",
                name="swept_at",
                field=queues.models.fields.InstantField(null=True),
            ),
            migrations.AddField(
                model_name="item",
                name="added_by",
                field=models.ForeignKey(
                    db_constraint=False,
                    db_index=False,
                    null=True,
                    on_delete=django.db.models.deletion.DO_NOTHING,
                    related_name="+",
                    to=settings.AUTH_USER_MODEL,
                ),
            ),
            migrations.AddField(
                model_name="item",
                name="folded_key",
                field=queues.models.fields.ExactTextField(null=True),
            ),
            migrations.AddField(
                model_name="item",
                name="former_values",
                field=queues.models.fields.EncryptedTextField(null=True),
            ),
            migrations.AddField(
                model_name="item",
                name="masked_data",
                field=models.TextField(null=True),
            ),
            migrations.AddField(
                model_name="openitem",
                name="flags",
                field=models.SmallIntegerField(null=True),
            ),
            migrations.AddField(
                model_name="tag",
                name="is_masked",
                field=models.BooleanField(null=True),
            ),
            migrations.AddField(
                model_name="queue",
                name="calendar",
                field=models.ForeignKey(
                    blank=True,
                    null=True,
                    on_delete=django.db.models.deletion.PROTECT,
                    related_name="queues",
                    to="queues.calendar",
                ),
            ),
            migrations.AddField(
                model_name="delivery",
                name="cause",
                field=models.TextField(null=True),
            ),
            migrations.AddField(
                model_name="delivery",
                name="scheduled_for",
                field=queues.models.fields.InstantField(null=True),
            ),
            migrations.AddField(
                model_name="delivery",
                name="schedule",
                field=models.ForeignKey(
                    db_constraint=False,
                    db_index=False,
                    null=True,
                    on_delete=django.db.models.deletion.DO_NOTHING,
                    related_name="+",
                    to="queues.schedule",
                ),
            ),
            migrations.AddField(
                model_name="account",
                name="folder",
                field=models.ForeignKey(
                    editable=False,
                    null=True,
                    on_delete=django.db.models.deletion.SET_NULL,
                    related_name="bots",
                    to="queues.folder",
                ),
            ),
            migrations.AddField(
                model_name="auditevent",
                name="folder",
                field=models.ForeignKey(
                    db_constraint=False,
                    db_index=False,
                    null=True,
                    on_delete=django.db.models.deletion.DO_NOTHING,
                    related_name="+",
                    to="queues.folder",
                ),
            ),
            migrations.AddField(
                model_name="queue",
                name="folder",
                field=models.ForeignKey(
                    blank=True,
                    null=True,
                    on_delete=django.db.models.deletion.SET_NULL,
                    related_name="queues",
                    to="queues.folder",
                ),
            ),
            migrations.AddField(
                model_name="finisheditem",
                name="approved_data",
                field=models.BigIntegerField(null=True),
            ),
            migrations.AddField(
                model_name="finisheditem",
                name="needs_approval",
                field=models.SmallIntegerField(null=True),
            ),
            migrations.AddField(
                model_name="openitem",
                name="approved_data",
                field=models.BigIntegerField(null=True),
            ),
            migrations.AddField(
                model_name="queue",
                name="approval_when",
                field=models.TextField(blank=True, editable=False, null=True),
            ),
            migrations.AddField(
                model_name="finisheditem",
                name="assignee",
                field=models.ForeignKey(
                    db_constraint=False,
                    db_index=False,
                    null=True,
                    on_delete=django.db.models.deletion.DO_NOTHING,
                    related_name="+",
                    to=settings.AUTH_USER_MODEL,
                ),
            ),
            migrations.AddField(
                model_name="finisheditem",
                name="failure_kind",
                field=queues.models.fields.ExactTextField(null=True),
            ),
            migrations.AddField(
                model_name="openitem",
                name="assignee",
                field=models.ForeignKey(
                    db_constraint=False,
                    db_index=False,
                    null=True,
                    on_delete=django.db.models.deletion.DO_NOTHING,
                    related_name="+",
                    to=settings.AUTH_USER_MODEL,
                ),
            ),
            migrations.AddField(
                model_name="openitem",
                name="failure_kind",
                field=queues.models.fields.ExactTextField(null=True),
            ),
            migrations.AddField(
                model_name="bulkaction",
                name="token_issuer",
                field=models.ForeignKey(
                    db_constraint=False,
                    db_index=False,
                    null=True,
                    on_delete=django.db.models.deletion.DO_NOTHING,
                    related_name="+",
                    to=settings.AUTH_USER_MODEL,
                ),
            ),
            migrations.AddField(
                model_name="delivery",
                name="queue",
                field=models.ForeignKey(
                    db_constraint=False,
                    db_index=False,
                    null=True,
                    on_delete=django.db.models.deletion.DO_NOTHING,
                    related_name="+",
                    to="queues.queue",
                ),
            ),
            migrations.AddField(
                model_name="subscription",
                name="folder",
                field=models.ForeignKey(
                    null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="queues.folder"
                ),
            ),
            migrations.AddField(
                model_name="batch",
                name="settled_at",
                field=queues.models.fields.InstantField(null=True),
            ),
            migrations.AddField(
                model_name="finisheditem",
                name="origin_batch",
                field=models.ForeignKey(
                    db_constraint=False,
                    db_index=False,
                    null=True,
                    on_delete=django.db.models.deletion.DO_NOTHING,
                    related_name="+",
                    to="queues.batch",
                ),
            ),
            migrations.AddField(
                model_name="openitem",
                name="origin_batch",
                field=models.ForeignKey(
                    db_constraint=False,
                    db_index=False,
                    null=True,
                    on_delete=django.db.models.deletion.DO_NOTHING,
                    related_name="+",
                    to="queues.batch",
                ),
            ),
            migrations.AddField(
                model_name="finisheditem",
                name="soft_deadline",
                field=models.SmallIntegerField(null=True),
            ),
            migrations.AddField(
                model_name="openitem",
                name="soft_deadline",
                field=models.SmallIntegerField(null=True),
            ),
            migrations.AddField(
                model_name="queue",
                name="sla_seconds",
                field=models.IntegerField(
                    blank=True,
                    null=True,
                    validators=[
                        django.core.validators.MinValueValidator(1, "Give a time from 1 second to 366 days."),
                        django.core.validators.MaxValueValidator(31622400, "Give a time from 1 second to 366 days."),
                    ],
                    verbose_name="SLA",
                ),
            ),
            migrations.AddField(
                model_name="openitem",
                name="counted",
                field=models.TextField(null=True),
            ),
            migrations.AddField(
                model_name="finisheditem",
                name="counted",
                field=models.TextField(null=True),
            ),
            migrations.AddField(
                model_name="auditevent",
                name="group_key",
                field=models.TextField(null=True),
            ),
            migrations.AddField(
                model_name="auditevent",
                name="key_hash",
                field=models.BigIntegerField(null=True),
            ),
            migrations.AddField(
                model_name="auditevent",
                name="part_actions",
                field=models.TextField(null=True),
            ),
            migrations.AddField(
                model_name="auditevent",
                name="part_count",
                field=models.IntegerField(null=True),
            ),
            migrations.AddField(
                model_name="auditevent",
                name="part_of",
                field=models.ForeignKey(
                    db_constraint=False,
                    db_index=False,
                    null=True,
                    on_delete=django.db.models.deletion.DO_NOTHING,
                    related_name="+",
                    to="queues.auditevent",
                ),
            ),
            migrations.AddField(
                model_name="site",
                name="backed_up_at",
                field=models.DateTimeField(blank=True, editable=False, null=True),
            ),
            migrations.AddField(
                model_name="attempt",
                name="changed_at",
                field=queues.models.fields.InstantField(null=True),
            ),
            migrations.AddField(
                model_name="finisheditem",
                name="changed_at",
                field=queues.models.fields.InstantField(null=True),
            ),
            migrations.AddField(
                model_name="openitem",
                name="changed_at",
                field=queues.models.fields.InstantField(null=True),
            ),
            migrations.AddField(
                model_name="delivery",
                name="sent_to",
                field=models.JSONField(null=True),
            ),
            AddColumn("batch", "has_finished_before", models.BooleanField(default=False)),
            AddColumn("bulkaction", "follow_ups_after", models.BigIntegerField(default=0)),
            AddColumn("erasurecleanup", "keeps_keys", models.BooleanField(default=False)),
            AddColumn("flow", "summed_item", models.BigIntegerField(default=0)),
            AddColumn("flow", "summed_until", models.BigIntegerField(default=-4611686018427387904)),
            AddColumn("import", "answered_by", models.JSONField(default=list)),
            AddColumn("import", "changed", models.IntegerField(default=0)),
            AddColumn("import", "choices", models.TextField(default="")),
            AddColumn("import", "erased_rows", models.IntegerField(default=0)),
            AddColumn("import", "left_out", models.IntegerField(default=0)),
            AddColumn("import", "reading", models.TextField(default="")),
            AddColumn("import", "remembered", models.TextField(default="")),
            AddColumn(
                "queue",
                "forgive_outage_failures",
                models.BooleanField(default=False, verbose_name="an outage's failures cost no retry"),
            ),
            AddColumn("queue", "former_sensitive_fields", models.JSONField(default=list, editable=False)),
            AddColumn(
                "queue", "pass_on", models.JSONField(blank=True, default=list, verbose_name="follow-ups inherit")
            ),
            AddColumn("queue", "version", models.BigIntegerField(default=1, editable=False)),
            AddColumn("removedkey", "deleted", models.BooleanField(default=False)),
            AddColumn("statecount", "awaiting_approval", models.BigIntegerField(default=0)),
            AddColumn("statecount", "changed_at", models.BigIntegerField(default=0)),
            AddColumn("statecount", "offered", models.BigIntegerField(default=0)),
            AddColumn("subscription", "owners_told", models.BooleanField(default=False)),
            *(AddColumn(model, name, models.BigIntegerField(db_default=0)) for model in SUMS for name in FIGURES),
            migrations.AddIndex(
                model_name="finisheditem",
                index=models.Index(
                    condition=models.Q(("flags__isnull", False)),
                    fields=["queue", "flags", "state", "item"],
                    name="finished_by_flags",
                ),
            ),
            migrations.AddIndex(
                model_name="import",
                index=models.Index(fields=["queue", "headers_digest", "id"], name="import_by_headers"),
            ),
            migrations.AddIndex(
                model_name="import",
                index=models.Index(fields=["first_import"], name="import_by_first"),
            ),
            migrations.AddIndex(
                model_name="item",
                index=models.Index(
                    condition=models.Q(("folded_key__isnull", False)),
                    fields=["folded_key", "key"],
                    name="item_by_folded_key",
                ),
            ),
            migrations.AddIndex(
                model_name="openitem",
                index=models.Index(
                    condition=models.Q(("flags__isnull", False)),
                    fields=["queue", "flags", "state", "item"],
                    name="open_by_flags",
                ),
            ),
            migrations.AddIndex(
                model_name="auditevent",
                index=models.Index(
                    condition=models.Q(("folder__isnull", False)),
                    fields=["folder", "action", "at", "id", "account", "subject"],
                    name="audit_by_folder",
                ),
            ),
            migrations.AddIndex(
                model_name="openitem",
                index=models.Index(
                    condition=models.Q(("state", "awaiting_approval")),
                    fields=["queue", "deadline", "priority", "item"],
                    name="open_awaiting_approval",
                ),
            ),
            migrations.AddIndex(
                model_name="finisheditem",
                index=models.Index(
                    condition=models.Q(("assignee__isnull", False)),
                    fields=["assignee", "state", "deadline", "priority", "item"],
                    name="finished_assigned_by_urgency",
                ),
            ),
            migrations.AddIndex(
                model_name="openitem",
                index=models.Index(
                    condition=models.Q(("assignee__isnull", False)),
                    fields=["assignee", "state", "deadline", "priority", "item"],
                    name="open_assigned_by_urgency",
                ),
            ),
            migrations.AddIndex(
                model_name="batch",
                index=models.Index(
                    condition=models.Q(("finished_at__isnull", False), ("settled_at", None)),
                    fields=["queue"],
                    name="batch_unsettled",
                ),
            ),
            migrations.AddIndex(
                model_name="finisheditem",
                index=models.Index(
                    condition=models.Q(("origin_batch__isnull", False)),
                    fields=["origin_batch", "queue", "state"],
                    name="finished_by_origin",
                ),
            ),
            migrations.AddIndex(
                model_name="openitem",
                index=models.Index(
                    condition=models.Q(("origin_batch__isnull", False)),
                    fields=["origin_batch", "queue", "state"],
                    name="open_by_origin",
                ),
            ),
            migrations.AddIndex(
                model_name="finisheditem",
                index=models.Index(
                    condition=models.Q(("deadline__isnull", False)),
                    fields=["queue", "state", "deadline", "item"],
                    name="finished_by_deadline",
                ),
            ),
            migrations.AddIndex(
                model_name="finisheditem",
                index=models.Index(
                    condition=models.Q(("deadline__lt", models.F("updated_at"))),
                    fields=["queue", "state", "item"],
                    name="finished_late",
                ),
            ),
            migrations.AddIndex(
                model_name="auditevent",
                index=models.Index(
                    condition=models.Q(("part_of__isnull", True)),
                    fields=["action", "at", "id"],
                    name="audit_entry_by_action",
                ),
            ),
            migrations.AddIndex(
                model_name="auditevent",
                index=models.Index(
                    condition=models.Q(("part_of__isnull", True)),
                    fields=["account", "action", "at", "id", "subject"],
                    name="audit_entry_by_account",
                ),
            ),
            migrations.AddIndex(
                model_name="auditevent",
                index=models.Index(
                    condition=models.Q(("part_of__isnull", True)),
                    fields=["subject", "action", "at", "id", "account"],
                    name="audit_entry_by_subject",
                ),
            ),
            migrations.AddIndex(
                model_name="auditevent",
                index=models.Index(
                    condition=models.Q(("folder__isnull", False), ("part_of__isnull", True)),
                    fields=["folder", "action", "at", "id", "account", "subject"],
                    name="audit_entry_by_folder",
                ),
            ),
            migrations.AddIndex(
                model_name="auditevent",
                index=models.Index(
                    condition=models.Q(("part_of__isnull", False)),
                    fields=["part_of", "at", "id"],
                    name="audit_by_entry",
                ),
            ),
            migrations.AddIndex(
                model_name="auditevent",
                index=models.Index(
                    condition=models.Q(("group_key__isnull", False)), fields=["group_key"], name="audit_by_group"
                ),
            ),
            migrations.AddIndex(
                model_name="auditevent",
                index=models.Index(
                    condition=models.Q(("action", "item.deleted")), fields=["key_hash"], name="audit_by_deleted_key"
                ),
            ),
            migrations.AddIndex(
                model_name="auditevent",
                index=models.Index(
                    condition=models.Q(("action", "queue.bulk_action"), ("group_key__isnull", True)),
                    fields=["id"],
                    name="audit_ungrouped",
                ),
            ),
            migrations.AddIndex(
                model_name="openitem",
                index=models.Index(
                    condition=models.Q(("attempts__gt", 0), models.Q(("state", "locked"), _negated=True)),
                    fields=["queue", "state"],
                    name="open_attempted",
                ),
            ),
            migrations.AddIndex(
                model_name="attempt",
                index=models.Index(
                    models.F("queue"),
                    django.db.models.functions.comparison.Coalesce("changed_at", "ended_at"),
                    models.F("item"),
                    models.F("number"),
                    name="attempt_by_change",
                ),
            ),
            migrations.AddIndex(
                model_name="finisheditem",
                index=models.Index(
                    condition=models.Q(("changed_at__isnull", False)),
                    fields=["queue", "state", "changed_at", "item"],
                    name="finished_by_change",
                ),
            ),
            migrations.AddIndex(
                model_name="finisheditem",
                index=models.Index(
                    condition=models.Q(("deadline__lt", models.F("updated_at"))),
                    fields=["queue", "state", "deadline", "item"],
                    name="finished_late_by_deadline",
                ),
            ),
            # SQLite may copy a table for these as it is after the step, so they come last.
            migrations.AddConstraint(
                model_name="authenticator",
                constraint=models.UniqueConstraint(fields=("account", "type"), name="authenticator_is_unique"),
            ),
            migrations.AddConstraint(
                model_name="grant",
                constraint=models.CheckConstraint(
                    condition=models.Q(
                        models.Q(("folder__isnull", False), ("queue", None)),
                        models.Q(("folder", None), ("queue__isnull", False)),
                        _connector="OR",
                    ),
                    name="grant_has_one_scope",
                ),
            ),
            migrations.AddConstraint(
                model_name="grant",
                constraint=models.UniqueConstraint(
                    fields=("folder", "account", "kind"), name="folder_grant_once_per_account"
                ),
            ),
            migrations.AddConstraint(
                model_name="grant",
                constraint=models.UniqueConstraint(
                    fields=("folder", "role", "kind"), name="folder_grant_once_per_role"
                ),
            ),
            SetChecks(
                "openitem",
                models.CheckConstraint(
                    condition=models.Q(
                        ("state", "pending"),
                        ("state", "locked"),
                        ("state", "retrying"),
                        ("state", "staged"),
                        ("state", "deferred"),
                        ("state", "on_hold"),
                        ("state", "awaiting_approval"),
                        ("state", "unknown"),
                        _connector="OR",
                    ),
                    name="open_state_is_open",
                ),
                models.CheckConstraint(
                    condition=models.Q(
                        models.Q(
                            ("needs_approval__isnull", True), models.Q(("state", "awaiting_approval"), _negated=True)
                        ),
                        models.Q(
                            ("needs_approval__isnull", False),
                            models.Q(
                                ("state", "pending"),
                                ("state", "retrying"),
                                ("state", "deferred"),
                                ("state", "locked"),
                                _connector="OR",
                                _negated=True,
                            ),
                        ),
                        _connector="OR",
                    ),
                    name="open_unapproved_is_kept_from_bots",
                ),
            ),
        ),
    ]
