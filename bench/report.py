"""Turns results into Markdown tables and the README's chart."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

Table = list[list[str]]


def seconds(value: float) -> str:
    return f"{value:.3f}" if value < 0.2 else f"{value:.2f}" if value < 20 else f"{value:.1f}"


def times(ratio: float, goal: float | None = None, at_most: bool = False) -> str:
    """A ratio, beside its goal."""
    shown = f"{ratio:.0f}×" if ratio >= 20 else f"{ratio:.1f}×" if ratio >= 3 else f"{ratio:.2f}×"
    if goal is None:
        return shown
    met = ratio <= goal if at_most else ratio >= goal
    return f"**{shown}** ({'goal' if met else 'short of'} {'≤ ' * at_most}{goal:g}×)"


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.0f}"


def markdown(table: Table) -> str:
    lines = [table[0], ["---"] + ["--:"] * (len(table[0]) - 1), *table[1:]]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def record(page: Path, suite: str, table: Table) -> None:
    """Replaces the table that follows the page's marker for the suite."""
    marker = f"<!-- bench: {suite} -->\n"
    page.write_text(re.sub(re.escape(marker) + r"(\|.*\n)*", lambda _: marker + markdown(table), page.read_text()))


def chart(workloads: Mapping[str, Sequence[tuple[str, float]]]) -> str:
    """An SVG with a panel of bars for each workload. The first bar of each is ovate's."""
    width, panel, row = 880, 430, 24
    height = 64 + (len(workloads) + 1) // 2 * (44 + 4 * row)
    font = 'font-family="sans-serif" font-size="14"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" {font}>',
        f'<rect width="{width}" height="{height}" rx="8" fill="#fff" stroke="#d0d7de"/>',
        '<text x="20" y="32" font-size="17" font-weight="bold">Seconds to load (shorter is better)</text>',
    ]
    for place, (title, bars) in enumerate(workloads.items()):
        left, top = 20 + place % 2 * panel, 68 + place // 2 * (44 + 4 * row)
        parts.append(f'<text x="{left}" y="{top}" font-weight="bold">{title}</text>')
        longest = max(value for _, value in bars)
        for line, (name, value) in enumerate(bars):
            y, length = top + 10 + line * row, max(2.0, 250 * value / longest)
            colour = "#9aa4af" if line else "#1a7f37"
            parts.append(f'<text x="{left}" y="{y + 14}">{name}</text>')
            parts.append(f'<rect x="{left + 86}" y="{y}" width="{length:.1f}" height="18" fill="{colour}"/>')
            parts.append(f'<text x="{left + 92 + length:.1f}" y="{y + 14}">{seconds(value)}</text>')
    return "\n".join([*parts, "</svg>\n"])
