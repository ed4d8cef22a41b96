"""Markdown tables on standard output, a row at a time."""


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_header(first: str, *others: str) -> None:
    print_row(first, *others)
    print_row("---", *["--:"] * len(others))
