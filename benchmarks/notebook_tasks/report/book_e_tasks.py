"""Model-labelled tasks for `book_e`."""

from ..task import Task

ACTIONS = ()

TASKS = (
    Task(
        "book_e-01",
        "single",
        ("How far down is the water table in borehole 6?",),
        holds=(2.8,),
        solution=lambda n: n.header("BH6")["gwl"],
    ),
    Task(
        "book_e-02",
        "single",
        ("Qual é a tensão vertical efetiva a 11 m de profundidade no furo BH3?",),
        language="pt",
        holds=(155.2,),
        solution=lambda n: n.sigv_eff("BH3", 11),
    ),
    Task(
        "book_e-03",
        "filters",
        ("avg blow count in the silty sand on the south side, between 2 and 14 m down",),
        holds=(21.0,),
        solution=lambda n: n.mean_n("SM", "S", 2, 14),
    ),
    Task(
        "book_e-04",
        "filters",
        (
            "What's the average undrained strength from the UU tests on the north bank? "
            "Leave out the disturbed samples.",
        ),
        holds=(100.1,),
        solution=lambda n: n.mean_su("N", "UU", "intact"),
    ),
    Task(
        "book_e-05",
        "several",
        ("PI of samples BH2/U3 and BH7/U1?",),
        holds=(18.8, 21.3),
        about=(("BH2",), ("BH7",)),
        solution=lambda n: (n.plasticity_index("BH2/U3"), n.plasticity_index("BH7/U1")),
    ),
    Task(
        "book_e-06",
        "chain",
        ("Estimate the friction angle from the penetration test at 9 m in BH5.",),
        holds=(34.26,),
        solution=lambda n: n.phi_from_n(n.n_at("BH5", 9)),
    ),
    Task(
        "book_e-07",
        "chain",
        (
            "On the north bank, find the hole where bedrock lies furthest down and give me "
            "the effective overburden pressure at the top of the rock there.",
        ),
        holds=(242.9,),
        solution=lambda n: n.sigv_eff(bh := n.deepest_rock("N"), n.header(bh)["rockhead"]),
    ),
    Task(
        "book_e-08",
        "follow-up",
        ("Mean SPT value for the well-graded gravel?", "Only the top 10 metres please"),
        holds=(16.67,),
        solution=lambda n: n.mean_n("GW", zmax=10),
    ),
    Task(
        "book_e-09",
        "recovery",
        (
            "What pressure would make a square pad fail at 1.8 m depth in clay with an "
            "undrained strength of 65 kPa?",
        ),
        holds=(435.6,),
        solution=lambda n: n.qult(65, 1.8, "SQR"),
    ),
    Task(
        "book_e-10",
        "failure",
        ("how good is the rock core from BH4, percentage wise",),
        solution=lambda n: n.rqd("BH4"),
    ),
)
