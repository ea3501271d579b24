"""For gdb: runs the program, and writes its stack and its variables at each stop to the file `states`.

A line holds one stop. Its frames, innermost first, are separated by `|`. Each is `FUNCTION LINE ADDRESS NAME=VALUE...`,
where a value that is optimized out is `?`.
"""

from collections.abc import Iterator
from typing import TextIO

import gdb  # type: ignore


def leaves(name: str, value: gdb.Value) -> Iterator[str]:
    kind = value.type.strip_typedefs()
    if kind.code == gdb.TYPE_CODE_STRUCT:
        for field in kind.fields():
            yield from leaves(f"{name}.{field.name}", value[field])
    elif kind.code == gdb.TYPE_CODE_ARRAY:
        for index in range(kind.range()[1] + 1):
            yield from leaves(f"{name}[{index}]", value[index])
    elif value.is_optimized_out:
        yield f"{name}=?"
    elif kind.code != gdb.TYPE_CODE_PTR:
        yield f"{name}={value.format_string(format='d' if kind.code == gdb.TYPE_CODE_INT else 'f')}"


def describe(frame: gdb.Frame) -> str:
    words = [frame.name(), str(frame.find_sal().line), str(frame.pc())]
    block = frame.block()
    while True:
        for symbol in block:
            if symbol.is_variable or symbol.is_argument:
                words.extend(leaves(f"{symbol.name}:{symbol.line}", symbol.value(frame)))
        if block.function is not None:
            return " ".join(words)
        block = block.superblock


def record(out: TextIO) -> bool:
    """Writes the current stop, and says whether the program is still in its own code."""
    frames = []
    frame = gdb.newest_frame()
    while frame is not None and frame.name() != "main":
        frames.append(describe(frame))
        frame = frame.older()
    if frames:
        print("|".join(frames), file=out)
    return bool(frames)


def at_every_instruction() -> None:
    gdb.execute("tbreak *run\nrun")
    with open("states", "w") as out:
        while record(out):
            gdb.execute("stepi", to_string=True)


def at_every_line() -> None:
    gdb.execute("tbreak *run\nrun")
    with open("states", "w") as out:

        class Recorder(gdb.Breakpoint):  # type: ignore
            def stop(self) -> bool:
                record(out)
                return False

        for address in {entry.pc for entry in gdb.selected_frame().find_sal().symtab.linetable()}:
            Recorder(f"*{address}", internal=True)
        gdb.execute("continue")
