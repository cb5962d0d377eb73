"""What the rules can find between an event and one that it resembles."""

# After the first two, in the order of `verdict.Difference`.
(
    NO_DIFFERENCE, ONLY_BOILERPLATE,
    FIGURE, NAME, TERM, HEADLINE, NEGATED, CORRECTED, REPLY, LINK,
) = range(10)  # fmt: skip
