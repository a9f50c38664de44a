"""Random C expressions whose results the language defines, as far as -fwrapv does."""

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

INTEGER_TYPES = [
    *("bool", "signed char", "unsigned char", "short", "unsigned short"),
    *("int", "unsigned", "long", "unsigned long", "long long", "unsigned long long"),
]
COMPARISONS = ["==", "!=", "<", "<=", ">", ">=", "&&", "||"]

integer_literals = st.builds(
    lambda number, form, suffix: f"{form.format(number)}{suffix}",
    st.sampled_from([0, 1, 2, 7, 255, 256, 2**31 - 1, 2**31, 2**32 - 1, 2**32, 2**63 - 1])
    | st.integers(0, 2**40),
    st.sampled_from(["{}", "{:#x}", "0{:o}"]),
    st.sampled_from(["", "", "", "u", "l", "UL", "ll"]),
) | st.sampled_from(["'a'", r"'\n'", "true", "false", "sizeof(short)"])


def formatted(template, *parts):
    return st.builds(template.format, *parts)


def integer_expressions(leaves):
    """Parentheses are often left out, so that precedence is put to the test too."""

    def extend(inner):
        plain = st.sampled_from(["+", "-", "*", "&", "|", "^", *COMPARISONS])
        return st.one_of(
            formatted("{} {} {}", inner, plain, inner),
            formatted("({} {} {})", inner, plain, inner),
            formatted("{} {} ((({}) & 1023) + 2)", inner, st.sampled_from("/%"), inner),
            formatted("(({}) {} (({}) & 31))", inner, st.sampled_from(["<<", ">>"]), inner),
            formatted("{} {}", st.sampled_from("-+~!"), inner),
            formatted("({}) {}", st.sampled_from(INTEGER_TYPES), inner),
            formatted("({} ? {} : {})", inner, inner, inner),
        )

    return st.recursive(leaves, extend, max_leaves=8)


def real_expressions(leaves):
    def extend(inner):
        return st.one_of(
            formatted("{} {} {}", inner, st.sampled_from("+-*/"), inner),
            formatted("({} {} {})", inner, st.sampled_from("+-*/"), inner),
            formatted("- {}", inner),
            formatted("({}) {}", st.sampled_from(["float", "double"]), inner),
            formatted("({} < {} ? {} : {})", inner, inner, inner, inner),
        )

    return st.recursive(leaves, extend, max_leaves=6)


def sample(strategy, count):
    """The same `count` distinct draws every time, for a test that compiles them all at once."""
    drawn = {}

    @settings(max_examples=count, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(strategy)
    def collect(example):
        drawn[example] = None

    collect()
    return list(drawn)
