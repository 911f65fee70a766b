"""Draws each job's speed-up as a bar. One grey for text and two mid-tones read on white and on black."""

from dataclasses import dataclass
from xml.sax.saxutils import escape

TEXT, FASTER, SLOWER = "#767d86", "#2f81f7", "#d9730d"
WIDTH, LEFT, RIGHT, TOP, ROW, BAR = 860, 240, 270, 48, 24, 16


@dataclass(frozen=True)
class Bar:
    title: str
    speedup: float
    detail: str


def _text(x: float, y: float, text: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(text)}</text>'


def svg(heading: str, bars: list[Bar]) -> str:
    unit = (WIDTH - LEFT - RIGHT) / max([1, *(bar.speedup for bar in bars)])
    bottom = TOP + ROW * len(bars)
    shapes = [f"<title>{escape(heading)}</title>", _text(WIDTH / 2, 24, heading, "middle")]
    for place, bar in enumerate(sorted(bars, key=lambda bar: -bar.speedup)):
        y, length = TOP + place * ROW, bar.speedup * unit
        colour = FASTER if bar.speedup >= 1 else SLOWER
        shapes += [
            _text(LEFT - 8, y + BAR - 3, bar.title, "end"),
            f'<rect x="{LEFT}" y="{y}" width="{length:.1f}" height="{BAR}" fill="{colour}"/>',
            _text(LEFT + max(length, unit) + 8, y + BAR - 3, f"{bar.speedup:.1f}x  ({bar.detail})"),
        ]
    shapes += [
        f'<path d="M{LEFT + unit:.1f} {TOP - 6}V{bottom}" stroke="{TEXT}" stroke-dasharray="3"/>',
        _text(LEFT + unit, bottom + 16, "1x: the fastest peer", "middle"),
    ]
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" viewBox="0 0 {WIDTH} {bottom + 28}" '
        f'role="img" font-family="sans-serif" font-size="13" fill="{TEXT}">'
    )
    return "\n".join([opening, *shapes, "</svg>\n"])
