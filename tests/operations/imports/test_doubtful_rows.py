import pytest

from queues.common import limits
from queues.domain.masks import masking
from queues.models import Import
from tests.operations.imports.helpers import answer, send

FILE = "Name,Payee,Net\nB-1,Alder,10\nB-2,Birch,20\nB-3,Cedar\nTotal,,30\n"
TYPED = [{"name": "Net", "type": "number"}]


def stored(queue):
    return sorted((item["data"] for item in queue.owner.get(f"{queue.path}/items")["results"]), key=str)


def download(queue, job, part):
    return queue.owner.http.get(f"/api/v1/imports/{job['id']}/{part}.csv").getvalue().decode("utf-8-sig").splitlines()


@pytest.mark.parametrize("options", [{}, {"invalid_rows": "skip"}])
def test_one_question_shows_the_rows_and_nothing_is_added(make_queue, options):
    queue = make_queue(fields=TYPED)
    job = send(queue, FILE, **options)
    [question] = job["questions"]
    assert (question["option"], question["count"], stored(queue)) == ("doubtful_rows", 2, [])
    assert [(each["row"], each["cells"]) for each in question["rows"]] == [
        (4, ["B-3", "Cedar", ""]),
        (5, ["Total", "", "30"]),
    ]


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({"doubtful_rows": "skip"}, ["B-1", "B-2"]),
        ({"doubtful_rows": "skip", "item_rows": [4]}, ["B-1", "B-2", "B-3"]),
        ({"doubtful_rows": "add"}, ["B-1", "B-2", "B-3", "Total"]),
    ],
)
def test_the_answer_decides_and_every_row_is_counted(queue, options, names):
    job = answer(queue, send(queue, FILE), **options)
    assert [data["Name"] for data in stored(queue)] == names
    assert (job["state"], job["rows"], job["added"], job["left_out"]) == ("done", 4, len(names), 4 - len(names))
    assert sum(",left_out," in line for line in download(queue, job, "results")) == job["left_out"]


def test_an_answer_is_not_carried_over_to_the_next_file(queue):
    answer(queue, send(queue, FILE), doubtful_rows="skip")
    job = send(queue, FILE.replace("B-", "C-"))
    assert [each["option"] for each in job["questions"]] == ["doubtful_rows"]


def test_a_repeated_header_is_left_out_with_no_question(queue):
    job = send(queue, "Name,Town\nA,Bath\nName,Town\nB,Cork\n")
    assert (job["state"], job["added"], job["left_out"]) == ("done", 2, 1)


def test_no_answer_adds_a_row_whose_values_have_slipped(queue):
    job = send(queue, "Name,Net,Note\nB-1,5,\nB-2,1,200.75,\nB-3,6,late\n")
    assert [each["value"] for each in job["questions"][0]["answers"]] == ["skip"]
    job = answer(queue, job, doubtful_rows="add", invalid_rows="skip")
    assert (job["rejected"], [data["Name"] for data in stored(queue)]) == (1, ["B-1", "B-3"])


def test_with_invalid_rows_a_row_that_could_not_be_added_is_rejected_with_no_question(make_queue):
    queue = make_queue(fields=TYPED)
    job = send(queue, "Name,Net\nB-1,5\nB-2,6\n,11\n", invalid_rows="skip")
    assert (job["state"], job["rejected"], len(stored(queue))) == ("done", 1, 2)


def test_the_question_shows_the_first_rows_and_the_download_has_all(queue):
    job = send(queue, "Name,Net\n" + "".join(f"A{n},1\nB{n},2\nSubtotal,3\n" for n in range(70)))
    [question] = job["questions"]
    assert (question["count"], len(question["rows"])) == (70, limits.IMPORT_ROWS_SHOWN)
    assert sum(line.startswith("Subtotal,3,") for line in download(queue, job, "left-out")) == 70


def test_the_rows_are_masked_even_where_a_value_has_slipped(make_queue):
    queue = make_queue(fields=[{"name": "Net", "sensitive": True}])
    job = send(queue, FILE.replace("Cedar", "7741"))
    hidden = masking.MASK
    assert [each["cells"] for each in job["questions"][0]["rows"]] == [[hidden, hidden, ""], ["Total", "", hidden]]
    assert "7741" not in Import.objects.get().questions + "".join(download(queue, job, "left-out"))


def test_a_file_with_no_header_is_asked_about_and_fills_the_fields_in_order(make_queue):
    queue = make_queue(fields=TYPED)
    job = send(queue, "B-1,10\nB-2,20\n")
    [question] = job["questions"]
    assert (question["option"], question["answers"][0]["label"].endswith("Name, Net")) == ("header", True)
    assert answer(queue, job, header="absent")["state"] == "done"
    send(queue, "30,B-3\n", header="absent", columns='{"Column A": {"field": "Net"}, "Column B": {"field": "Name"}}')
    assert sorted((data["Name"], data["Net"]) for data in stored(queue)) == [("B-1", 10), ("B-2", 20), ("B-3", 30)]


def test_a_file_with_no_header_may_lack_the_last_fields(make_queue):
    queue = make_queue(fields=[*TYPED, {"name": "Note"}])
    assert send(queue, "B-1,10\nB-2,20\n", header="absent")["added"] == 2


@pytest.mark.parametrize(
    ("first", "options", "second"),
    [
        ("Open items,\nMarch,\nA-1,5\nA-2,6\n", {"header": "absent", "header_row": 3}, "B-1,1\nB-2,2\nB-3,3\nB-4,4\n"),
        ("Alder,Bath\nBirch,Cork\n", {"header": "absent"}, "Name,Net\nB-1,Oban\nB-2,Ross\nB-3,Bath\nB-4,Cork\n"),
        ("x,y\nz,w\nName,Net\nA-1,5\n", {"header_row": 3}, "Name,Net\nB-1,1\nName,Net\nB-2,2\nB-3,3\nB-4,4\n"),
    ],
)
def test_an_earlier_choice_of_header_neither_drops_nor_adds_a_row(make_queue, first, options, second):
    queue = make_queue(fields=[{"name": "Net"}])
    assert send(queue, first, **options)["state"] == "done"
    job = send(queue, second)
    assert (job["state"], job["added"]) == ("done", 4)
