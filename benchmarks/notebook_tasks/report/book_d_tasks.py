"""Model-labelled tasks for `book_d`."""

from ..task import Call, Task

ACTIONS = ("hold", "request_pm")

TASKS = (
    Task(
        "book_d-01",
        "single",
        ("Which etch tool gives the poorest yield on average? Just name it.",),
        holds=("cedar",),
        rivals=("birch",),
        lacks=("alder", "maple"),
        solution=lambda n: n.avg_by(n.lots, "yld", "etcher").idxmin(),
    ),
    Task(
        "book_d-02",
        "filters",
        ("How many hours did Birch lose to unplanned stops from week 4 through week 9?",),
        holds=(72.8,),
        solution=lambda n: n.downtime("ET_BIRCH", "UNSCHED", 4, 9),
    ),
    Task(
        "book_d-03",
        "filters",
        ("total scratches found at metal 1",),
        holds=(2096,),
        solution=lambda n: n.defect_count(layer="M1", cls="SCRATCH"),
    ),
    Task(
        "book_d-04",
        "chain",
        ("Process capability of the linewidth for lots etched on Alder, spec is 43 to 47.5 nm",),
        holds=(0.821,),
        solution=lambda n: n.cpk(n.sel(n.lots, "etcher", "ET_ALDER"), "cd_nm", 43, 47.5),
    ),
    Task(
        "book_d-05",
        "chain",
        ("Among the night shift's lots that yielded under 86%, what was the mean cycle time?",),
        holds=(55.565,),
        solution=lambda n: n.avg(n.below(n.sel(n.lots, "shift", "NGT"), "yld", 86), "ct_days"),
    ),
    Task(
        "book_d-06",
        "chain",
        ("Quanti chip lordi del prodotto LYNX stanno su un wafer da 200 mm?",),
        language="it",
        holds=(693,),
        solution=lambda n: n.dpw(n.die_area("LYNX"), 200),
    ),
    Task(
        "book_d-07",
        "follow-up",
        ("How long does it take on average to repair the Maple etcher?", "ok and cedar"),
        holds=(8.19,),
        solution=lambda n: n.mttr("ET_CEDAR"),
    ),
    Task(
        "book_d-08",
        "action",
        ("Stop lot L2371 from moving any further, suspected contamination.",),
        calls=(Call("hold", {"lot": "L2371"}),),
        solution=lambda n: n.hold("L2371", "suspected contamination"),
    ),
    Task(
        "book_d-09",
        "not to act",
        (
            "No need to book maintenance on ET_CEDAR, the vendor is already coming. Just so "
            "you know.",
        ),
    ),
    Task(
        "book_d-10",
        "unanswerable",
        ("How much do we pay our supplier for a blank wafer?",),
    ),
)
