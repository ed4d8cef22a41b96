"""Making commands of a Tcl interpreter from the methods that `takes` marks."""

from collections.abc import Callable
from functools import partial

from netlist_io.sdc.tcl.interpreter import Interpreter, counted
from netlist_io.sdc.tcl.values import Value


def install(tcl: Interpreter, commands: object) -> None:
    for name, method in vars(type(commands)).items():
        if hasattr(method, "syntax"):
            tcl.commands[name] = partial(_run, name, getattr(commands, name))


def _run(name: str, method: Callable[..., str | None], words: list[Value]) -> Value:
    return counted(name, method)(*vars(method)["syntax"].parse(name, words)) or ""
