from queues.models.account import Account
from queues.models.approver import ApprovalNotice, Approver
from queues.models.attachment import Attachment, StoredFile
from queues.models.attempt import Attempt
from queues.models.audit import AuditEvent
from queues.models.authenticator import Authenticator
from queues.models.backfills import BatchBackfill, FailureKindBackfill
from queues.models.backup_schedule import BackupSchedule
from queues.models.batch import Batch
from queues.models.bulk_action import BulkAction, BulkStep
from queues.models.calendar import Calendar
from queues.models.cause_rebuild import CauseRebuild
from queues.models.erasure import Erasure, Finding
from queues.models.feed_position import FeedPosition
from queues.models.file_import import ConfirmedEncoding, Import, ImportPart
from queues.models.flow import Flow
from queues.models.folder import Folder
from queues.models.follow_up_count import FollowUpCount
from queues.models.grant import Grant
from queues.models.held_lock import HeldLock
from queues.models.idempotency_record import IdempotencyRecord
from queues.models.identity import GroupMapping, Identity
from queues.models.item import Item
from queues.models.known_worker import KnownWorker
from queues.models.log import Log, LogErasure, LogPart, LogQueue
from queues.models.notification import Delivery, SubscribedQueue, Subscription
from queues.models.pool_member import PoolMember
from queues.models.progress import FinishedItem, OpenItem
from queues.models.queue import Queue
from queues.models.queue_history import FormerMember, QueuePeriod
from queues.models.reencryption import Reencryption
from queues.models.removed import ErasureCleanup, RemovedKey
from queues.models.report_email import ReportEmail, ReportSending
from queues.models.role import Permission, Role
from queues.models.run import Run, RunAttempt
from queues.models.saved_view import SavedView
from queues.models.schedule import Occurrence, Schedule
from queues.models.search_index import BloomPage, BloomSegment, SearchBlock
from queues.models.secret import Secret, SecretReach, SecretRead
from queues.models.server_heartbeat import ServerHeartbeat
from queues.models.sign_in_failure import SignInFailure
from queues.models.site import Site
from queues.models.state_count import StateCount
from queues.models.tag import Tag
from queues.models.taken_key import TakenKey
from queues.models.task_failure import TaskFailure
from queues.models.task_run import TaskInput, TaskOutput, TaskRun
from queues.models.throughput import Throughput, ThroughputBackfill, ThroughputSum
from queues.models.timings import TimeChange, TimeSum
from queues.models.token import Token, TokenIssue
from queues.models.value_digest import ValueDigest
from queues.models.work_mail import WorkMail
from queues.models.worker_heartbeat import WorkerHeartbeat

__all__ = [
    "Account",
    "ApprovalNotice",
    "Approver",
    "Attachment",
    "Attempt",
    "AuditEvent",
    "Authenticator",
    "BackupSchedule",
    "Batch",
    "BatchBackfill",
    "BloomPage",
    "BloomSegment",
    "BulkAction",
    "BulkStep",
    "Calendar",
    "CauseRebuild",
    "ConfirmedEncoding",
    "Delivery",
    "Erasure",
    "ErasureCleanup",
    "FailureKindBackfill",
    "FeedPosition",
    "Finding",
    "FinishedItem",
    "Flow",
    "Folder",
    "FollowUpCount",
    "FormerMember",
    "Grant",
    "GroupMapping",
    "HeldLock",
    "IdempotencyRecord",
    "Identity",
    "Import",
    "ImportPart",
    "Item",
    "KnownWorker",
    "Log",
    "LogErasure",
    "LogPart",
    "LogQueue",
    "Occurrence",
    "OpenItem",
    "Permission",
    "PoolMember",
    "Queue",
    "QueuePeriod",
    "Reencryption",
    "RemovedKey",
    "ReportEmail",
    "ReportSending",
    "Role",
    "Run",
    "RunAttempt",
    "SavedView",
    "Schedule",
    "SearchBlock",
    "Secret",
    "SecretReach",
    "SecretRead",
    "ServerHeartbeat",
    "SignInFailure",
    "Site",
    "StateCount",
    "StoredFile",
    "SubscribedQueue",
    "Subscription",
    "Tag",
    "TakenKey",
    "TaskFailure",
    "TaskInput",
    "TaskOutput",
    "TaskRun",
    "Throughput",
    "ThroughputBackfill",
    "ThroughputSum",
    "TimeChange",
    "TimeSum",
    "Token",
    "TokenIssue",
    "ValueDigest",
    "WorkMail",
    "WorkerHeartbeat",
]
