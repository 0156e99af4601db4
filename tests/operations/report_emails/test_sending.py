"""It is noon on Monday 1 March when each test begins."""

from contextlib import suppress

import pytest
from django.core.mail import EmailMessage
from django.db.transaction import atomic
from django.utils import timezone, translation

from queues import tasks
from queues.common import limits
from queues.models import ReportEmail
from queues.operations import restored
from queues.operations.accounts import accounts
from queues.operations.my_work import mail_settings
from queues.operations.report_emails import message, sending
from queues.queries.stats import report_text
from tests.queries.items.export.helpers import records

HOUR, DAY = 3_600, 86_400
DAILY = {"name": "Daily", "cron": "0 7 * * *", "period": "yesterday", "recipients": ["boss@example.com"]}


def daily(caller, **settings):
    return f"/report-emails/{caller.post('/report-emails', DAILY | settings)['id']}"


def outcomes(caller, path):
    return [(each["state"], each["fault"]) for each in caller.get(f"{path}/sendings")["results"]]


def periods_of(mails):
    return [mail.subject.removeprefix("[Control Room] Daily: ") for mail in mails]


def to(mails):
    return [address.partition("@")[0] for mail in mails for address in mail.to]


def before_sending(monkeypatch, act):
    send = EmailMessage.send
    monkeypatch.setattr(EmailMessage, "send", lambda mail: (act(mail), send(mail)))


def test_a_due_time_sends_a_summary_and_a_workbook_in_its_own_zone(look, admin, queue):
    queue.add("secret-key")
    queue.finish(queue.take())
    path = daily(admin, time_zone="Pacific/Auckland", by="queue")
    # The item was completed at 01:00 on 2 March there.
    assert (look(6 * HOUR - 1), periods_of(look(1))) == ([], ["1 Mar 2027"])
    (mail,) = look(DAY)
    for line in ("Period: 2 Mar 2027", "Time zone: Pacific/Auckland", "Queues: Invoices", "Closed", "Completed: 1\n"):
        assert line in mail.body
    assert "secret-key" not in mail.body
    link = mail.body.rpartition("https://rooms.example.com")[2]
    assert admin.get(link)["total"]["completed"] == 1
    ((name, content, _type),) = mail.attachments
    assert name.endswith("2027-03-02.xlsx") and name.encode() in mail.message().as_bytes()
    assert records(content) == records(admin.browser().get(link.replace("?", "/export.xlsx?")).getvalue())
    assert outcomes(admin, path) == [("sent", None)] * 2


def test_downtime_is_made_up_with_one_mail_for_each_period(look, admin, queue):
    path = daily(admin)
    assert periods_of(look(3 * DAY)) == ["1 Mar 2027", "2 Mar 2027", "3 Mar 2027"]
    admin.patch(path, {"period": "last_month"})
    assert periods_of(look(3 * DAY)) == ["1 Feb 2027 – 28 Feb 2027"]
    admin.patch(path, {"period": "yesterday"})
    assert len(look(90 * DAY)) == limits.REPORTS_MADE_UP


def test_a_second_worker_sends_nothing_while_the_first_is_sending(look, admin, queue, monkeypatch):
    daily(admin, recipients=["a@example.com", "b@example.com"])
    daily(admin, name="Other", recipients=["c@example.com"])
    before_sending(monkeypatch, lambda _mail: sending.send_due())
    assert sorted(to(look(DAY))) == ["a", "b", "c"]


def test_a_killed_worker_is_followed_by_another_for_the_rest(look, admin, queue, monkeypatch, mailoutbox, clock):
    daily(admin, recipients=["a@example.com", "b@example.com"])
    tried = []

    def die_at_b(mail):
        tried.append(mail.extra_headers["Message-ID"])
        if len(tried) == 2:
            raise SystemExit

    before_sending(monkeypatch, die_at_b)
    with monkeypatch.context() as killed, suppress(SystemExit):
        killed.setattr(sending, "_record", lambda *_nothing: None)
        look(DAY)
    assert (to(mailoutbox), look(299), to(look(1))) == (["a"], [], ["b"])
    assert tried[0] != tried[1] == tried[2]


def test_a_refused_address_is_tried_again_alone_and_shown(look, admin, queue, monkeypatch):
    path = daily(admin, recipients=["bad@example.com", "good@example.com"], cron="0 7 2 * *")

    def refuse(mail):
        if mail.to == ["bad@example.com"]:
            raise OSError

    before_sending(monkeypatch, refuse)
    assert (to(look(DAY)), outcomes(admin, path)) == (["good"], [("waiting", "mail")])
    assert [mail for minutes in sending.WAITS for mail in look(minutes * 60)] == []
    assert outcomes(admin, path) == [("failed", "mail")]
    admin.post(f"{path}/send", expect=202)
    assert to(look()) == ["good"]
    admin.patch(path, {"recipients": ["mended@example.com", "good@example.com"]})
    assert to(look(60)) == ["mended"]


def test_an_error_in_one_report_is_shown_and_holds_up_no_other(look, admin, queue, monkeypatch, mailoutbox):
    broken, _other = daily(admin), daily(admin, name="Other")
    write = message.write
    with monkeypatch.context() as patched, pytest.raises(ZeroDivisionError):
        patched.setattr(message, "write", lambda email, *rest: write(email, *rest) if email.name == "Other" else 1 / 0)
        look(DAY)
    assert (len(mailoutbox), outcomes(admin, broken)) == (1, [("waiting", "error")])
    assert periods_of(look(60)) == ["1 Mar 2027"]


def test_a_restore_repeats_nothing_and_a_held_outbox_sends_nothing(look, admin, queue, clock):
    path, taken_at = daily(admin), timezone.now()
    clock.shift(DAY)
    with atomic():
        restored.stop_everything(taken_at)
    assert (look(DAY), outcomes(admin, path)) == ([], [("discarded", "restored"), ("waiting", None)])
    assert admin.get("/outbox")["waiting"] == 1
    admin.post("/outbox/release")
    assert periods_of(look()) == ["2 Mar 2027"]
    admin.post("/outbox/hold")
    look(DAY)
    admin.post("/outbox/discard")
    assert look() == []


def test_send_now_sends_once_and_a_pause_is_not_made_up(look, admin, queue):
    path = daily(admin, paused=True)
    assert admin.post(f"{path}/send") == admin.post(f"{path}/send")
    assert (periods_of(look()), look(3 * DAY)) == (["28 Feb 2027"], [])
    assert admin.patch(path, {"paused": False})["next_due_at"].startswith("2027-03-05T07:00")
    assert look() == []


def test_a_change_at_the_due_time_does_not_lose_it(look, admin, queue, clock):
    path = daily(admin)
    clock.shift(19 * HOUR)
    admin.patch(path, {"cron": "0 6 * * *"})
    assert periods_of(look()) == ["1 Mar 2027"]
    clock.shift(-2 * HOUR)
    admin.patch(path, {"by": "queue"})
    assert look(2 * HOUR) == []


def test_rights_are_those_at_the_time_of_sending(look, make_queue, person):
    ana, _ben = person("ana"), person("ben")
    first = make_queue(owners={"accounts": ["ana", "admin"]}, viewers={"accounts": ["ben"]})
    second = make_queue("Claims")
    path = daily(ana, recipients=["ANA@example.com", "ben@example.com", "boss@example.com"])
    mails = look(DAY)
    assert to(mails) == ["ANA", "ben", "boss"] and "Claims" not in mails[0].body
    first.change(owners={"accounts": ["admin"]}, viewers={"accounts": ["ana", "ben"]})
    assert to(look(DAY)) == ["ANA", "ben"]
    second.change(viewers={"accounts": ["ana"]})
    (mail,) = look(DAY)
    assert "Claims, Invoices" in mail.body
    assert ana.post(f"{path}/send", expect=400)["code"] == "recipient_not_allowed"
    for queue in (first, second):
        queue.change(viewers={"accounts": []})
    assert look(DAY) == []
    assert [fault for _state, fault in outcomes(ana, path)] == [None, "not_allowed", "not_allowed", "no_queues"]
    assert ana.patch(path, {"paused": True})["paused"]


@pytest.mark.parametrize("gone", ["deleted", "moved"])
@pytest.mark.parametrize("kind", ["viewers", "owners"])
def test_a_queue_that_is_gone_reaches_only_those_it_could_before(gone, kind, look, admin, make_queue, person, clock):
    ana, _ben, _cy = map(person, ("ana", "ben", "cy"))
    make_queue(owners={"accounts": ["ana", "admin"]}, viewers={"accounts": ["ben", "cy"]})
    daily(ana, recipients=["ben@example.com", "cy@example.com", "boss@example.com"])
    members = {"owners": ["admin"], "viewers": ["cy"]}
    members[kind].append("ana")
    admin.post("/folders", {"name": "HR"} | {name: {"accounts": some} for name, some in members.items()})
    secret = make_queue("Dismissals", folder="HR")
    secret.add("a")
    secret.finish(secret.take())
    clock.shift(HOUR)
    admin.delete(secret.path) if gone == "deleted" else secret.change(folder=None)
    mails = look(DAY)
    assert "Dismissals" in mails[0].body
    assert to(mails) == (["ben", "cy", "boss"] if kind == "owners" else ["cy"])
    assert to(look(DAY)) == ["ben", "cy", "boss"]


def test_it_stops_when_its_owner_leaves(look, admin, make_queue, person):
    ana = person("ana")
    make_queue(owners={"accounts": ["ana", "admin"]})
    path = daily(ana)
    accounts.set_active(admin.actor, ana.account, False)
    assert (look(DAY), outcomes(admin, path)) == ([], [("failed", "owner_left")])
    accounts.set_active(admin.actor, ana.account, True)
    assert look(DAY) == [] and admin.get(path)["paused"]
    accounts.remove(admin.actor, ana.account)
    assert not ReportEmail.objects.exists()


def test_it_follows_a_renamed_queue_and_never_widens(look, admin, make_queue):
    queue, _other = make_queue(), make_queue("Claims")
    path = daily(admin, queue="invoices")
    queue.change(name="Bills")
    assert "Scope: Queue: Bills" in look(DAY)[0].body
    admin.delete("/queues/Bills")
    tasks.housekeep()
    make_queue("Bills")
    assert (look(DAY), admin.get(path)["queue"]) == ([], "")
    assert admin.patch(path, {"queue": "", "name": "New"}, expect=400)["code"] == "no_queues"


def test_each_reader_gets_their_language(look, admin, queue, person):
    mail_settings.remember_locale(person("ana").account.id, "ja", "Asia/Tokyo")
    daily(admin, recipients=["ana@example.com", "boss@example.com"], language="pt-br")
    for mail, language in zip(look(DAY), ("ja", "pt-br"), strict=True):
        with translation.override(language):
            assert f"{report_text.FIGURES['completed']}: 0" in mail.body and "Completed:" not in mail.body


@pytest.mark.parametrize(
    "wrong",
    [
        {"cron": "*/5 * * * *"},
        {"cron": "0 7 30 2 *"},
        {"time_zone": "Mars"},
        {"language": "xx"},
        {"recipients": []},
        {"recipients": ["a@example.com\nBcc: b@example.com"]},
        {"name": " "},
        {"period": "ever"},
    ],
)
def test_bad_settings_are_refused_at_their_place(look, admin, queue, wrong):
    problem = admin.post("/report-emails", DAILY | wrong, expect=400)
    assert problem["errors"][0]["pointer"] == f"/{next(iter(wrong))}" and not ReportEmail.objects.exists()


def test_send_now_is_started_by_the_next_tick_and_only_once(look, admin, queue, mailoutbox, monkeypatch):
    started = []
    monkeypatch.setattr(tasks.mail_reports, "delay", lambda: started.append(True))
    path = daily(admin)
    tasks.tick()
    assert not started
    admin.post(f"{path}/send", expect=202)
    tasks.tick(), tasks.tick()
    assert len(started) == 1
    tasks.mail_reports()
    assert (to(mailoutbox), look(60), outcomes(admin, path)) == (["boss"], [], [("sent", None)])
