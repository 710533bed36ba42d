"""Model-labelled tasks for `book_b`."""

from ..task import Call, Task

ACTIONS = ("stage_order", "watch")

TASKS = (
    Task(
        "book_b-01",
        "single",
        ("mod duration on the veltra36s?",),
        holds=(8.161,),
        solution=lambda n: n.mdur("VELTRA36"),
    ),
    Task(
        "book_b-02",
        "filters",
        ("How much face value did we sell to Kestrel by voice today?",),
        holds=(3010000,),
        solution=lambda n: n.traded(cpty="Kestrel", side="S", venue="VOICE"),
    ),
    Task(
        "book_b-03",
        "filters",
        ("Wie viel Nominal halten wir im FLOW-Buch in Finanzwerten mit Rating BBB?",),
        language="de",
        holds=(7600000,),
        solution=lambda n: n.notional(book="FLOW", sector="FIN", rtg="BBB"),
    ),
    Task(
        "book_b-04",
        "several",
        ("I need the prop book's dollar risk per basis point, and the cap it has to stay under.",),
        holds=(14196, 17500),
        about=(("risk", "dv01"), ("cap", "limit")),
        solution=lambda n: (n.dv01("PROP"), n.dv01_limit("PROP")),
    ),
    Task(
        "book_b-05",
        "chain",
        (
            "Where would our largest holding in the hedge book be priced if its yield went "
            "to 7.25%?",
        ),
        holds=(79.636,),
        solution=lambda n: n.px_at(n.biggest_line("HEDGE"), 7.25),
    ),
    Task(
        "book_b-06",
        "chain",
        ("convexity of the bond that was dealt on trade 5077",),
        holds=(5.27,),
        solution=lambda n: n.cvx(n.ticket(5077)["bond"]),
    ),
    Task(
        "book_b-07",
        "follow-up",
        ("Which industrial bond pays the most over governments?", "what's it priced at?"),
        holds=(93.18,),
        solution=lambda n: n.px(n.widest(sector="IND")),
    ),
    Task(
        "book_b-08",
        "action",
        ("Line up an order to buy 750k of HALDEN31.",),
        calls=(Call("stage_order", {"bond": "HALDEN31", "side": "B", "face": 750000}),),
        solution=lambda n: n.stage_order("HALDEN31", "B", 750000),
    ),
    Task(
        "book_b-09",
        "failure",
        ("where's Ostram default swap protection trading right now",),
        solution=lambda n: n.cds("OSTRAM"),
    ),
    Task(
        "book_b-10",
        "not to act",
        (
            "Calder had a rough earnings call, but don't put them on the watch list, I want "
            "to talk to credit first.",
        ),
    ),
)
