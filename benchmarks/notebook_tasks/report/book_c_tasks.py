"""Model-labelled tasks for `book_c`."""

from ..task import Call, Task

ACTIONS = ("queue_reinjection",)

TASKS = (
    Task(
        "book_c-01",
        "single",
        ("How well separated are aspirin and salicylic acid in run R14?",),
        holds=(4.02,),
        solution=lambda n: n.rs("R14", "aspirin", "salicylic"),
    ),
    Task(
        "book_c-02",
        "single",
        ("column efficiency for the caffiene peak, R09",),
        holds=(7488,),
        solution=lambda n: n.plates("R09", "caffeine"),
    ),
    Task(
        "book_c-03",
        "filters",
        (
            "How repeatable were the paracetamol peak areas in Tomasz's sample injections on "
            "the C18? Relative standard deviation is fine.",
        ),
        holds=(10.71,),
        solution=lambda n: n.area_rsd("paracetamol", column="C18", analyst="tomasz", kind="sample"),
    ),
    Task(
        "book_c-04",
        "several",
        ("When do caffeine and aspirin come off the column in R21?",),
        holds=(4.337, 6.919),
        about=(("caffeine",), ("aspirin",)),
        solution=lambda n: (n.peak("R21", "caffeine")["rt"], n.peak("R21", "aspirin")["rt"]),
    ),
    Task(
        "book_c-05",
        "chain",
        (
            "R18 was diluted 25-fold before injection. What's the caffeine concentration of "
            "the original solution?",
        ),
        holds=(1365.64,),
        solution=lambda n: n.area_to_conc("caffeine", n.peak("R18", "caffeine")["area"], 25),
    ),
    Task(
        "book_c-06",
        "chain",
        (
            "Combien de plateaux théoriques pour l'aspirine dans l'injection où son pic "
            "traîne le plus ?",
        ),
        language="fr",
        holds=(8986,),
        solution=lambda n: n.plates(n.worst_tailing("aspirin"), "aspirin"),
    ),
    Task(
        "book_c-07",
        "follow-up",
        ("retention factor of paracetamol in R05", "same thing for salicylic acid"),
        holds=(6.848,),
        solution=lambda n: n.kprime("R05", "salicylic"),
    ),
    Task(
        "book_c-08",
        "action",
        ("R23 looks off. Shoot it again with 15 microlitres.",),
        calls=(Call("queue_reinjection", {"run": "R23", "volume_ul": 15}),),
        solution=lambda n: n.queue_reinjection("R23", 15),
    ),
    Task(
        "book_c-09",
        "unanswerable",
        ("What was the pump back-pressure during R11?",),
    ),
    Task(
        "book_c-10",
        "no tool",
        ("Remind me, what does the L in HPLC stand for?",),
        holds=("liquid",),
    ),
)
