"""Makes what a stream has sent fit to store. A value is masked wherever the stream was split into uploads."""

from typing import NamedTuple

from queues.domain import log_lines
from queues.domain.log_lines import Line, Mark
from queues.domain.masks import masking, secret_masking
from queues.queries.logs.rules import Rules

# Of a longer unfinished line, the start is stored for good.
_UNFINISHED_LENGTH = 2_000


class Masked(NamedTuple):
    finished: list[Line]
    # The rest as it is shown for now, and as it goes before the stream's next upload.
    unfinished: list[Line]
    unmasked: list[Line]


def masked(sent: list[Line], rules: Rules, secrets: secret_masking.Masker, *, after_gap: bool) -> Masked:
    sent, escape = log_lines.split(sent, log_lines.unfinished_escape(log_lines.joined(sent)))
    lines = log_lines.cleaned(sent)
    secrets = secret_masking.Masker({_cleaned(form): name for form, name in secrets.names.items() if _cleaned(form)})
    own_values = rules.own_values(lines)
    values = own_values | secrets.names.keys()
    if after_gap and (size := log_lines.leading_piece(log_lines.joined(lines), values)):
        lines = log_lines.replaced(lines, [Mark(0, size, secret_masking.MASK)])
    words = log_lines.joined(lines)
    marks = [Mark(*span, secret_masking.MASK) for span in secrets.spans(words)]
    marks = log_lines.merged(marks + rules.marks(words, own_values))

    value_at = log_lines.unfinished_value(words, values)
    cut = _cut(words, value_at, marks, max([_UNFINISHED_LENGTH, *map(len, values)]))
    if len(words) - value_at >= log_lines.SHORTEST_PIECE:
        is_own = any(each.startswith(words[value_at:]) for each in own_values)
        marks.append(Mark(max(value_at, cut), len(words), masking.MASK if is_own else secret_masking.MASK))
    finished, rest = log_lines.split(lines, cut)
    later = [Mark(start - cut, end - cut, mask) for start, end, mask in marks if start >= cut]
    kept = rules.without_erased_lines
    return Masked(kept(log_lines.replaced(finished, marks)), kept(log_lines.replaced(rest, later)), kept(rest) + escape)


def _cleaned(form: str) -> str:
    return form if form.isprintable() else log_lines.joined(log_lines.cleaned([Line(0, form)]))


def _cut(words: str, value_at: int, marks: list[Mark], longest: int) -> int:
    """Where the unfinished line starts. It is never inside a mark, whose second half would not be found again."""
    cut = max(words.rfind("\n", 0, value_at) + 1, value_at - _UNFINISHED_LENGTH)
    for start, end, _mask in marks:
        if start < cut < end:
            return start if cut - start <= longest else end
    return cut
