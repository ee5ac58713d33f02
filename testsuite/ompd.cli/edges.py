# The JSON has the edges of the wait graph.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from as_user import build, check, hung, why_json


def edges_of(source):
    with hung(build(source, "-O2")) as pid:
        answer = why_json(pid)
    edges = {
        (*edge["from"].values(), *edge["to"].values()): (edge["cycle"], edge["stuck"])
        for edge in answer["edges"]
    }
    return answer, edges


answer, edges = edges_of("lock-cycle.c")
wanted = {
    ("thread", t["id"], "lock", t["lock"]) for t in answer["threads"] if t["lock"]
}
wanted |= {("lock", x["id"], "thread", x["owner"]) for x in answer["locks"]}
cycle = {ends for ends, flags in edges.items() if flags == (True, True)}
check("a cycle leads through each lock", len(cycle) == 4 and cycle == wanted, edges)

answer, edges = edges_of("straggler.c")
(late,) = answer["findings"][0]["causes"]
needed = [ends[2:] for ends in edges if ends[0] == "barrier"]
check("a barrier needs the straggler", ("thread", late["id"]) in needed, edges)
check("and that is not stuck", set(edges.values()) == {(False, False)}, edges)
