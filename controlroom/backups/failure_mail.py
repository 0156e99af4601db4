"""Mails those who manage accounts about backups that nobody watches."""

from django.conf import settings

from queues.models import Account, Permission
from queues.operations.notifications import alerts


def mail_admins(title: str, problem: str) -> None:
    admins = Account.objects.filter(is_active=True, roles__permissions__contains=Permission.MANAGE_ACCOUNTS)
    url = f"{settings.PUBLIC_URL}/status" if settings.PUBLIC_URL else None
    if recipients := sorted(set(admins.exclude(email="").values_list("email", flat=True))):
        alerts.mail(alerts.Alert(title, problem, url, ""), recipients)
