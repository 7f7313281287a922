"""Draws docs/tui.svg from a real session on an agent that loops. `make picture` runs it."""

import itertools
import sys
import tempfile
from html import escape
from pathlib import Path

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT / "tests"))

from driver import adb  # noqa: E402
from screen import DOWN, ENTER, RIGHT, Screen  # noqa: E402

SIZE = (132, 40)
WIDTH, HEIGHT, BASELINE, MARGIN = 8, 17, 13, 10
DARK, LIGHT = ("1c1d22", "d8dade"), ("ffffff", "1c1d22")

# Fonts leave gaps between these, so they are drawn. Each has the weight of its left, right, upper and lower arm.
LINES = dict(
    zip(
        "─│┌┐└┘┬┴├━┃┏┓┗┛┰┸",
        "1100 0011 0101 1001 0110 1010 1101 1110 0111 2200 0022 0202 2002 0220 2020 1102 1120".split(),  # noqa: SIM905
        strict=True,
    )
)


def strokes(sign, column, row):
    """A path for each arm of a sign, with its weight."""
    x, y = (column + 0.5) * WIDTH, (row + 0.5) * HEIGHT
    arms = [f"h{-WIDTH / 2:g}", f"h{WIDTH / 2:g}", f"v{-HEIGHT / 2:g}", f"v{HEIGHT / 2:g}"]
    return [(weight, f"M{x:g} {y:g}{arm}") for weight, arm in zip(LINES[sign], arms, strict=True) if weight != "0"]


def svg(emulator, colours=DARK):
    ground, ink = colours
    shapes, paths = [], {}
    for row in range(emulator.lines):
        cells = [(column, emulator.buffer[row][column]) for column in range(emulator.columns)]
        for look, alike in itertools.groupby(cells, lambda cell: cell[1]._replace(data="")):
            run, front, back = list(alike), look.fg.replace("default", ink), look.bg.replace("default", ground)
            front, back = (back, front) if look.reverse else (front, back)
            if back != ground:
                box = f'x="{run[0][0] * WIDTH}" y="{row * HEIGHT}" width="{len(run) * WIDTH}" height="{HEIGHT}"'
                shapes.append(f'<rect {box} fill="#{back}"/>')
            for column, cell in run:
                for weight, path in strokes(cell.data, column, row) if cell.data in LINES else []:
                    paths.setdefault((front, weight), []).append(path)
            if letters := [(column, cell.data) for column, cell in run if cell.data.strip() and cell.data not in LINES]:
                places = " ".join(str(column * WIDTH) for column, _ in letters)
                marks = ' font-weight="bold"' * look.bold + ' font-style="italic"' * look.italics
                text = escape("".join(letter for _, letter in letters))
                shapes.append(f'<text x="{places}" y="{row * HEIGHT + BASELINE}" fill="#{front}"{marks}>{text}</text>')
    for (colour, weight), parts in paths.items():
        shapes.append(f'<path stroke="#{colour}" stroke-width="{weight}" d="{"".join(parts)}"/>')
    width, height = emulator.columns * WIDTH + 2 * MARGIN, emulator.lines * HEIGHT + 2 * MARGIN
    font = 'font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="13.3"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" {font}>',
            f'<rect width="{width}" height="{height}" rx="6" fill="#{ground}"/>',
            f'<g transform="translate({MARGIN} {MARGIN})" stroke-linecap="square">',
            *shapes,
            "</g></svg>\n",
        ]
    )


def main(target):
    with tempfile.TemporaryDirectory() as folder:
        adb("record", ROOT / "fixtures/bugs/retry_loop.py", cwd=folder)
        with Screen.replay("trace.adb", folder, size=SIZE, cwd=folder) as screen:
            screen.press(f":break 37{ENTER}", "Breakpoint 1")
            screen.press("<", "the start")
            screen.press(f":continue 2{ENTER}", "validate · step 4")
            screen.press(f"4]{DOWN}{DOWN}{RIGHT}3", "[0] = ")
            while screen.read(0.5):
                pass
            Path(target).write_text(svg(screen.emulator), encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1])
