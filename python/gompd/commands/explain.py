# "omp why" and "omp graph", and the prefix of all "omp" commands.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import os

import gdb
from gompd import CannotLook, collector
from gompd.commands import base


class Omp(base.Prefix):
    """Explain and control an OpenMP program.
    If it hangs or has crashed, start with "omp why".
    See also "info omp", "catch omp" and, for $_omp_level(), "help function".
    """


class Why(base.Command):
    """Say why the program is stuck or has crashed.
    Usage: omp why [-json] [-no-values]
    Each finding gives the cause, who waits for what and where, and the usual cure.
    Only what this one stop proves is called a deadlock.
    With -json, print the object of "gompd why --json".
    With -no-values, leave out the values of variables and arguments.
    """

    name = "omp why"
    keywords = ("-json", "-no-values")

    @collector.paused()
    def run(self, argument: str) -> None:
        from gompd import redaction, report
        from gompd.explain import why
        from gompd.hosts.gdb import process

        options = self.options(argument.replace("--", "-"))
        as_json = "-json" in options
        with process.examine(process.FINDINGS) as seen:
            answer = why.make_report(seen, as_json)
        if "-no-values" in options:
            answer = redaction.of_report(answer)
        if as_json:
            import json

            base.write([json.dumps(answer)])
        else:
            base.write(report.lines(answer))


class Graph(base.Command):
    """Write the graph of who waits for what, in Graphviz's DOT.
    Usage: omp graph [FILE]
    A cycle of waits is red.  Without FILE, print the graph.
    To draw it: dot -Tsvg FILE -o graph.svg
    """

    name = "omp graph"

    def run(self, argument: str) -> None:
        from gompd import words
        from gompd.explain import graph
        from gompd.hosts.gdb import process

        is_quoted = argument[:1] in ("'", '"')
        path = gdb.string_to_argv(argument)[0] if is_quoted else argument
        with process.examine(process.FINDINGS) as seen:
            lines = graph.lines(seen)
        if not argument:
            base.write(lines)
            return
        try:
            with open(os.path.expanduser(path), "w", encoding="utf-8") as file:
                file.write(words.as_text(lines))
        except OSError as error:
            raise CannotLook(f"cannot write {path}: {error.strerror}.") from None
        base.write([f"Wrote {path}."])

    def complete(self, _text: str, _word: str | None) -> int:
        return int(gdb.COMPLETE_FILENAME)


def register() -> None:
    Omp("omp", gdb.COMMAND_STATUS)
    Why()
    Graph()
