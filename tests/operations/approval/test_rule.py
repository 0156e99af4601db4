import pytest

from queues.common import codec
from queues.domain.filters import approval_rule, data_filter


@pytest.mark.parametrize(
    ("when", "matching", "others"),
    [
        ("", ["1", "null"], []),
        ("X > 10000", ["10000.0000000000000000001", "1e5", '"25000"'], ["10000", "1e4", "-20000", '"9"']),
        ("X > 10000", ["null", '""', '" "', '"9,999"', '"NaN"', "true", "[1]", '{"a": 1}', "1e-99999"], []),
        ("X < 2027-03-01", ['"2027-02-28T23:00:00Z"', '"2027-13-45"', '"soon"', "20280101"], ['"2027-03-01"']),
        ("X = UK", ['"UK"', '"uk "', '"ＵＫ"', "null", '["FR"]'], ['"FR"', "5"]),
        ("X = 100", ["100.00", "1e2", '"100"'], ["101"]),
        ("X = true", ["true"], ["false"]),
        ("X ~ ana", ['"Banana"', "null"], ['"Bob"']),
        ("X is empty", ["null", "[]"], ["0", "false"]),
        ("X is not empty", ["0"], ["null", '""']),
        ("X > 5; Y = a", ["6"], ["5"]),
        ("X > 5; Y = b", ["null"], ["6"]),
    ],
)
def test_what_matches(when, matching, others):
    conditions = data_filter.parse(when)
    found = [
        each for each in matching + others if approval_rule.matches(conditions, {"X": codec.loads(each), "Y": "a"})
    ]
    assert found == matching
