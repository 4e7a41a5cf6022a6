"""The README's bar chart."""

from xml.sax.saxutils import escape

WIDTH, LABEL_WIDTH, BAR_WIDTH, ROW_HEIGHT = 720, 290, 360, 30


def bars(title: str, ratios: dict[str, float]) -> str:
    height = 50 + ROW_HEIGHT * len(ratios)
    scale = BAR_WIDTH / max(ratios.values())
    style = 'font-family="sans-serif" font-size="14" fill="#1f2328"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" {style}>',
        f'<rect width="{WIDTH}" height="{height}" fill="#fff"/>',
        f'<text x="12" y="24" font-weight="bold">{escape(title)}</text>',
    ]
    for row, (label, ratio) in enumerate(ratios.items()):
        top, length = 40 + ROW_HEIGHT * row, round(ratio * scale)
        parts += [
            f'<text x="12" y="{top + 15}">{escape(label)}</text>',
            f'<rect x="{LABEL_WIDTH}" y="{top}" width="{length}" height="20" fill="#0969da"/>',
            f'<text x="{LABEL_WIDTH + length + 8}" y="{top + 15}">{ratio:.1f}&#215;</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])
