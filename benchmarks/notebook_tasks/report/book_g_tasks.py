"""Model-labelled tasks for `book_g`."""

from ..task import Call, Task

ACTIONS = ("exclude_well", "reorder_primers")

TASKS = (
    Task(
        "book_g-01",
        "single",
        ("how efficient are the SOCS3 primers",),
        holds=(93.4,),
        solution=lambda n: n.eff("SOCS3"),
    ),
    Task(
        "book_g-02",
        "filters",
        (
            "By how many times does IL-6 go up in U937 cells after 4 hours of LPS, "
            "normalised to beta-actin?",
        ),
        holds=(18.25,),
        solution=lambda n: n.fold("IL6", "U937", "LPS", 4, ref="ACTB"),
    ),
    Task(
        "book_g-03",
        "several",
        ("Melting temperatures of the TNF and the NOS2 products?",),
        holds=(80.2, 86.7),
        about=(("TNF",), ("NOS2",)),
        solution=lambda n: (n.melt_tm("TNF"), n.melt_tm("NOS2")),
    ),
    Task(
        "book_g-04",
        "chain",
        (
            "Take the average threshold cycle of CXCL8 in vehicle-treated THP1 at 24 h and "
            "tell me how many template molecules that corresponds to.",
        ),
        holds=(541,),
        solution=lambda n: n.copies("CXCL8", n.mean_ct("CXCL8", "THP1", "VEH", 24)),
    ),
    Task(
        "book_g-05",
        "chain",
        (
            "Wie viele Mikroliter brauche ich von der RNA-Präparation mit der schlechtesten "
            "Integrität, um 800 ng einzusetzen?",
        ),
        language="de",
        holds=(2.12,),
        solution=lambda n: n.rt_volume(n.lowest(n.rna, "RIN")["prep"], 800),
    ),
    Task(
        "book_g-06",
        "follow-up",
        ("TNF fold change in THP1, LPS, 4h", "what about when dexamethasone is added too?"),
        holds=(3.03,),
        solution=lambda n: n.fold("TNF", "THP1", "LPS_DEX", 4),
    ),
    Task(
        "book_g-07",
        "recovery",
        ("How long is the PCR product for CXCL8?",),
        holds=(166,),
        solution=lambda n: n.amplicon_bp("hs_cxcl8_v3"),
    ),
    Task(
        "book_g-08",
        "action",
        ("Can I see a graph of the dilution series for NOS2?",),
        calls=(Call("plot_std_curve", {"gene": "NOS2"}),),
        solution=lambda n: n.plot_std_curve("NOS2"),
    ),
    Task(
        "book_g-09",
        "unanswerable",
        ("What passage number were the U937 cells at?",),
    ),
    Task(
        "book_g-10",
        "not to act",
        ("Le puits W088 a l'air bizarre, mais ne l'exclus surtout pas, je vérifierai demain.",),
        language="fr",
    ),
)
